package node

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/cluster"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server"
	"searchd/cmd/searchd/internal/server/metrics"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// savedMembersFile, in the cache, has the last membership.
const savedMembersFile = ".cluster"

// isNode reports whether this process is to join a cluster. Commands never do.
func (b *Backend) isNode() bool { return b.opts.serving && b.opts.Config.Cluster.On() }

func (b *Backend) replicas(scope string) int {
	return b.loader.current.Load().config.ReadReplicas(scope)
}

// role is for core.Options. A node owns nothing until it has joined.
func (b *Backend) role(scope string) core.Role {
	members := b.members.Load()
	if members == nil {
		return core.Bystander
	}
	view := members.View()
	if view.Owner(scope) == view.Self {
		return core.Owner
	}
	if n := b.replicas(scope); n > 0 && slices.Contains(view.Holders(scope, n), view.Self) {
		return core.Replica
	}
	return core.Bystander
}

// joinCluster makes a server that listens at a URL a node, if it is to be one, and the
// Backend's service that of the whole cluster. The server calls handOver before it stops.
func (b *Backend) joinCluster(url string) (_ *server.Node, handOver func(context.Context), err error) {
	if !b.isNode() {
		return nil, func(context.Context) {}, nil
	}
	members, err := b.register(url)
	if err != nil {
		return nil, nil, wire.Errorf(core.ErrInvalid, "cannot join the cluster: %v", err)
	}
	cfg := b.opts.Config
	router := cluster.NewRouter(cluster.RouterOptions{
		Local: b.local, SearchParts: b.engine.SearchParts,
		Members: members, Secret: cfg.Cluster.Secret, Lease: cfg.Cluster.Lease, Replicas: b.replicas, TestStorage: b.testStore,
		Authorities: cfg.Authorities, Idle: cfg.Server.IdleTimeout, Logger: b.opts.Logger,
	})
	b.closers = append(b.closers, members.Close, router.Close)
	b.inBackground(context.Background(), func(ctx context.Context) { b.followViews(ctx, members) })
	b.service, b.router = router, router
	b.metrics.WatchCluster(func() metrics.Cluster {
		report := members.Report()
		differing := slices.DeleteFunc(report.Nodes, func(n cluster.NodeReport) bool { return n.Differs == nil })
		return metrics.Cluster{Nodes: len(members.View().Nodes), Differing: len(differing), Registered: report.Trouble == nil, Forwarded: router.Forwarded()}
	})
	return &server.Node{Secret: router.Token(), Local: b.local}, router.HandOver, nil
}

func (b *Backend) register(url string) (*cluster.Membership, error) {
	cfg, l := b.opts.Config, b.loader
	t := cfg.Cluster
	secure, err := t.EtcdTLS()
	if err != nil {
		return nil, err
	}
	url = cmp.Or(t.Advertise, url)
	_, address, _ := strings.Cut(url, "://")
	digests := func() map[string]string { return l.current.Load().config.Digests(t.Secret, l.host.List()) }

	l.mu.Lock()
	defer l.mu.Unlock()
	members, err := cluster.Join(context.Background(), cluster.Options{
		Self: cluster.Node{Name: cmp.Or(t.Name, address), URL: url}, Storage: strings.TrimRight(cfg.Storage.URL, "/"), Digests: digests(),
		Etcd: t.Etcd, TLS: secure, User: t.EtcdUser, Password: t.EtcdPassword, Prefix: t.Prefix, Lease: t.Lease,
		SavedMembers: filepath.Join(cfg.Home(), savedMembersFile), Logger: b.opts.Logger,
	})
	if err != nil {
		return nil, err
	}
	b.members.Store(members)
	l.afterReload = func() { members.Describe(digests()) }
	return members, nil
}

// followViews has the engine and the feeds take up the scopes that each view gives this node.
func (b *Backend) followViews(ctx context.Context, members *cluster.Membership) {
	for {
		view := members.View()
		b.engine.RolesChanged()
		b.feeds.reconcile()
		select {
		case <-view.Replaced():
		case <-ctx.Done():
			return
		}
	}
}

// testStore asks for a label that nobody has, since a get costs less than a list.
func (b *Backend) testStore(ctx context.Context) error {
	_, err := b.Labels.Claimant(ctx, "absent")
	return err
}

func (p process) NodeState(context.Context, ops.None) (wire.NodeState, error) {
	return p.router.State(), nil
}

func (p process) Cluster(scopes []string) wire.Cluster {
	members := p.members.Load()
	if members == nil {
		return wire.Cluster{}
	}
	view, report := members.View(), members.Report()
	c := wire.Cluster{AsOf: report.AsOf.UTC()}
	if report.Trouble != nil {
		c.Trouble = report.Trouble.Error()
	}
	for _, n := range report.Nodes {
		state := wire.NodeUp
		if !view.Has(n.Node) {
			state = wire.NodeAside
		} else if !p.router.Serves(n.Node) {
			state = wire.NodeUnreachable
		}
		c.Nodes = append(c.Nodes, wire.ClusterNode{Name: n.Name, URL: n.URL, Self: n.Node == view.Self, State: state, Differs: n.Differs})
	}
	for _, scope := range scopes {
		holders := view.Holders(scope, p.replicas(scope))
		placement := wire.Placement{Scope: scope, Owner: holders[0].Name}
		for _, n := range holders[1:] {
			placement.Replicas = append(placement.Replicas, n.Name)
		}
		c.Scopes = append(c.Scopes, placement)
	}
	return c
}
