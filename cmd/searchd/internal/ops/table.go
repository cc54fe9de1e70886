package ops

import "searchd/core"

// Searching. A server tries the routes in this order, so the most frequent is first.
var (
	Search = define(Spec{Method: "POST", Path: "/v1/{scope}/search", Need: ToSearch, Kind: ReplicaRead, Feed: FeedAskedByBody}, search)
	// SearchScopes searches main of several scopes as if they were one.
	SearchScopes = define(Spec{Method: "POST", Path: "/v1/_search", Need: ToSearch, Kind: ReplicaRead, Feed: FeedAskedByBody,
		MainOnly: "a search of several scopes reads main of each; leave it out, or search one scope"}, searchScopes)
	// Searches is taken apart by package server, which makes each the call that it would be alone.
	Searches = define(Spec{Method: "POST", Path: "/v1/_searches", Need: ToSearch, Kind: NodeLocal}, searchesWithoutServer)
)

// Writing sources.
var (
	Upsert = define(Spec{Method: "POST", Path: "/v1/{scope}/upsert", Need: ToWrite, Kind: Write, Upload: true}, method((*core.Scope).Upsert))
	Delete = define(Spec{Method: "POST", Path: "/v1/{scope}/delete", Need: ToWrite, Kind: Write, Upload: true}, method((*core.Scope).Delete))
	Patch  = define(Spec{Method: "POST", Path: "/v1/{scope}/patch", Need: ToWrite, Kind: Write, Upload: true}, method((*core.Scope).Patch))
	Batch  = define(Spec{Method: "POST", Path: "/v1/{scope}/batch", Need: ToWrite, Kind: Write, Upload: true}, method((*core.Scope).Batch))
	// PutFile writes a file of any format, and all of its records, in one commit.
	PutFile = define(Spec{Method: "PUT", Path: "/v1/{scope}/file", Need: ToWrite, Kind: Write, Upload: true}, putFile)
)

// Reading sources.
var (
	Known   = define(Spec{Method: "POST", Path: "/v1/{scope}/known", Need: ToRead, Kind: OwnerRead, Feed: FeedCovers}, method(known))
	Sources = define(Spec{Method: "GET", Path: "/v1/{scope}/sources", Need: ToRead, Kind: OwnerRead, Feed: FeedCovers}, method((*core.Scope).Sources))
	Source  = define(Spec{Method: "GET", Path: "/v1/{scope}/source", Need: ToRead, Kind: OwnerRead, Feed: FeedCovers}, method((*core.Scope).SourcePart))
	Changes = define(Spec{Method: "GET", Path: "/v1/{scope}/changes", Need: ToRead, Kind: OwnerRead, Feed: FeedCovers}, method((*core.Scope).Changes))
	// Export is most easily called through Exported.
	Export = define(Spec{Method: "GET", Path: "/v1/{scope}/export", Need: ToRead, Kind: OwnerRead, Feed: FeedAskedByBody}, export)
)

// Branches and tags.
var (
	Refs      = define(Spec{Method: "GET", Path: "/v1/{scope}/refs", Need: ToRead, Kind: OwnerRead, Feed: FeedIgnores}, getter(refs))
	Ref       = define(Spec{Method: "GET", Path: "/v1/{scope}/refs/{name}", Need: ToRead, Kind: OwnerRead, Feed: FeedIgnores}, method(ref))
	CreateRef = define(Spec{Method: "PUT", Path: "/v1/{scope}/refs/{name}", Need: ToWrite, Kind: Write}, method(createRef))
	DeleteRef = define(Spec{Method: "DELETE", Path: "/v1/{scope}/refs/{name}", Need: ToWrite, Kind: Write, Feed: FeedAskedByBody}, deleteRef)
	Promote   = define(Spec{Method: "POST", Path: "/v1/{scope}/promote", Need: ToWrite, Kind: Write,
		MainOnly: `a promotion always changes main, and takes the other ref as "from"; leave ref out`}, method((*core.Scope).Promote))
)

// A scope's own settings.
var (
	Settings       = define(Spec{Method: "GET", Path: "/v1/{scope}/settings", Need: ToRead, Kind: OwnerRead, Feed: FeedIgnores}, getter((*core.Scope).Settings))
	ChangeSettings = define(Spec{Method: "PUT", Path: "/v1/{scope}/settings", Need: ToWrite, Kind: Write,
		MainOnly: "settings hold for every ref of a scope; leave ref out"}, changeSettings)
)

// Looking after a scope.
var (
	Status   = define(Spec{Method: "GET", Path: "/v1/{scope}/status", Need: ToRead, Kind: OwnerRead, Feed: FeedAskedByBody}, status)
	Timeline = define(Spec{Method: "GET", Path: "/v1/{scope}/timeline", Need: ToRead, Kind: OwnerRead, Feed: FeedIgnores}, getter(timeline))
	Check    = define(Spec{Method: "POST", Path: "/v1/{scope}/check", Need: ToManage, Kind: OwnerRead, Feed: FeedIgnores}, method((*core.Scope).Check))
	// Repair leaves a followed scope marked as incomplete, so that its feed refuses to answer from it.
	Repair = define(Spec{Method: "POST", Path: "/v1/{scope}/repair", Need: ToManage, Kind: Write, Feed: FeedIgnores,
		MainOnly: "a repair takes every ref of the scope; leave ref out"}, repair)
	// Compact answers with the status that it leaves. It changes no content, so it may be repeated.
	Compact       = define(Spec{Method: "POST", Path: "/v1/{scope}/compact", Need: ToManage, Kind: OwnerRead, Feed: FeedIgnores}, compact)
	Reindex       = define(Spec{Method: "POST", Path: "/v1/{scope}/reindex", Need: ToManage, Kind: Write, Feed: FeedIgnores}, reindex)
	ReindexStatus = define(Spec{Method: "GET", Path: "/v1/{scope}/reindex", Need: ToRead, Kind: OwnerRead, Feed: FeedIgnores}, getter((*core.Scope).ReindexStatus))
	CancelReindex = define(Spec{Method: "DELETE", Path: "/v1/{scope}/reindex", Need: ToManage, Kind: Write, Feed: FeedIgnores}, getter(cancelReindex))
)

// The process and all its scopes. A backup stays on its node, since its destination
// may be a folder of that machine.
var (
	Scopes      = define(Spec{Method: "GET", Path: "/v1", Need: ToSearch, Kind: NodeLocal}, scopes)
	Backup      = define(Spec{Method: "POST", Path: "/v1/_backup", Need: ToOperate, Kind: NodeLocal}, backup)
	BackupScope = define(Spec{Method: "POST", Path: "/v1/{scope}/backup", Need: ToOperate, Kind: NodeLocal}, backupScope)
	// Mint is answered by package access, which knows the caller's key.
	Mint    = define(Spec{Method: "POST", Path: "/v1/_tokens", Need: ToMint, Kind: NodeLocal}, mintWithoutKey)
	Plugins = define(Spec{Method: "GET", Path: "/v1/_plugins", Need: ToWrite, Kind: NodeLocal}, plugins)
	// Reload reads the configuration again. If it fails, nothing has changed.
	Reload = define(Spec{Method: "POST", Path: "/v1/_plugins/reload", Need: ToOperate, Kind: NodeLocal}, processMethod(Process.Reload, "configuration file to reload"))
	// Cut shows how a chunker cuts a file, and stores nothing.
	Cut = define(Spec{Method: "POST", Path: "/v1/_plugins/cut", Need: ToOperate, Kind: NodeLocal, Upload: true}, processMethod(Process.Cut, "plugins to try"))
)

// The cluster.
var (
	Cluster   = define(Spec{Method: "GET", Path: "/v1/_cluster", Need: ToObserve, Kind: NodeLocal, Monitoring: true}, describeCluster)
	NodeState = define(Spec{Method: "GET", Path: "/v1/_node", Need: AsNode, Kind: NodeLocal, Monitoring: true}, processMethod(Process.NodeState, "cluster"))
	// SearchStep is one node's work on a step of a joint search that spans nodes.
	SearchStep = define(Spec{Method: "POST", Path: "/v1/_node/step", Need: AsNode, Kind: NodeLocal, Feed: FeedAskedByBody}, searchStep)
)

// Removing a scope.
var (
	End = define(Spec{Method: "POST", Path: "/v1/{scope}/end", Need: ToManage, Kind: Write,
		MainOnly: "an end takes every ref of the scope, and one ref is deleted at refs/{name}; leave ref out"}, getter(end))
	Drop = define(Spec{Method: "DELETE", Path: "/v1/{scope}", Need: ToManage, Kind: Write,
		MainOnly: "a drop takes every ref of the scope, and one ref is deleted at refs/{name}; leave ref out"}, getter(drop))
)
