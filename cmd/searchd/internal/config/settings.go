package config

import (
	"cmp"
	"errors"
	"log/slog"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
	"searchd/internal/limits"
)

// settings is the table of every setting. Reading the file, the variables and the
// flags, the defaults, Show, Unreloaded and Digests all walk it, so a new setting
// is a field of Config and a row here.
func (l *loader) settings() table {
	c := l.Config
	timeout := func(dst *time.Duration) binding { return duration(dst, durationIn("1ms", "24h")) }
	return table{
		{key: "server", value: nested(table{
			{key: "listen", variable: "SEARCH_LISTEN", flag: "--listen", value: text(&c.Server.Listen, parseListen), initial: "127.0.0.1:8080"},
			{key: "tls_cert", variable: "SEARCH_TLS_CERT_PATH", value: text(&c.Server.TLSCert, l.path)},
			{key: "tls_key", variable: "SEARCH_TLS_KEY_PATH", value: text(&c.Server.TLSKey, l.path)},
			{key: "allow_origins", value: texts(&c.Origins, parseOrigin), live: true},
			{key: "read_timeout", value: timeout(&c.Server.ReadTimeout), initial: limits.DefaultReadTimeout},
			{key: "write_timeout", value: timeout(&c.Server.WriteTimeout), initial: limits.DefaultWriteTimeout},
			{key: "idle_timeout", value: timeout(&c.Server.IdleTimeout), initial: limits.DefaultIdleTimeout},
			{key: "search_timeout", value: timeout(&c.Server.SearchTimeout), initial: limits.DefaultSearchTimeout},
		})},
		{key: "storage", value: nested(append(table{
			{key: "url", variable: "SEARCH_STORAGE", flag: "--storage", value: text(&c.Storage.URL, l.storageURL), initial: "data"},
			bucketVariable(storagePrefix, text(&c.Proxy.URL, parseProxy).shownAs(withoutCredentials(c.Proxy.URL)), "PROXY_URL", "AWS_PROXY_URL"),
			bucketVariable(storagePrefix, text(&c.Proxy.Excludes, parseWord), "PROXY_EXCLUDES", "AWS_PROXY_EXCLUDES"),
		}, bucketSettings(storagePrefix, &c.Storage.Bucket)...))},
		{value: nested(bucketSettings(backupPrefix, &c.Backup)), live: true},
		{key: "cache", value: nested(table{
			{key: "dir", variable: "SEARCH_CACHE_DIR", value: text(&c.Cache.Dir, l.path), initial: "cache"},
			{key: "max", value: size(&c.Cache.Max, "0B", "1024TiB")},
			{key: "evict", value: boolean(&c.Cache.Evict)},
			{key: "budget", value: size(&c.Cache.Budget, "1B", "1024TiB"), initial: core.DefaultCacheBudget},
			{key: "idle", value: duration(&c.Cache.Idle, durationIn("1s", "8760h")), initial: core.DefaultCacheIdle},
		})},
		{key: "limits", value: nested(table{
			{key: "write_memory", value: size(&c.Limits.WriteMemory, "64MiB", "1024GiB"), initial: defaultWriteMemory},
			{key: "requests", value: whole(&c.Limits.Requests, 1, 1_000_000), initial: limits.DefaultRequests},
			{key: "connections", value: whole(&c.Limits.Connections, 16, 250_000), initial: limits.DefaultConnections},
		})},
		{key: "log", value: nested(table{
			{key: "level", variable: "SEARCH_LOG_LEVEL", value: text(&c.Log.Level, parseLevel).shownAs(strings.ToLower(c.Log.Level.String())), initial: slog.LevelInfo},
		})},
		{key: "feeds", value: entries(&c.Feeds, l.feedSettings, l.readFeed)},
		{key: "cluster", value: nested(table{
			{key: "etcd", variable: "SEARCH_CLUSTER_ETCD", value: texts(&c.Cluster.Etcd, parseEtcdURL)},
			{key: "advertise", variable: "SEARCH_CLUSTER_ADVERTISE", value: text(&c.Cluster.Advertise, parseAdvertise)},
			{key: "name", variable: "SEARCH_CLUSTER_NAME", value: text(&c.Cluster.Name, parseNodeName)},
			{key: "prefix", variable: "SEARCH_CLUSTER_PREFIX", value: text(&c.Cluster.Prefix, parseEtcdPrefix), initial: "/searchd"},
			{key: "lease", variable: "SEARCH_CLUSTER_LEASE", value: duration(&c.Cluster.Lease, parseLease), initial: 10 * time.Second},
			{key: "secret", variable: "SEARCH_CLUSTER_SECRET", value: l.secret(&c.Cluster.Secret, parseToken, parseToken)},
			{key: "etcd_user", variable: "SEARCH_CLUSTER_ETCD_USER", value: text(&c.Cluster.EtcdUser, parseWord)},
			{key: "etcd_password", variable: "SEARCH_CLUSTER_ETCD_PASSWORD", value: l.secret(&c.Cluster.EtcdPassword, anyText, parseWord)},
			{key: "etcd_ca", variable: "SEARCH_CLUSTER_ETCD_CA_PATH", value: text(&c.Cluster.EtcdCA, l.path)},
			{key: "etcd_cert", variable: "SEARCH_CLUSTER_ETCD_CERT_PATH", value: text(&c.Cluster.EtcdCert, l.path)},
			{key: "etcd_key", variable: "SEARCH_CLUSTER_ETCD_KEY_PATH", value: text(&c.Cluster.EtcdKey, l.path)},
		}).onlyIf(c.Cluster.On())},
		{variable: "SEARCH_TOKEN", value: text(&c.Token, parseToken).hidden(), digest: "keys"},
		{variable: "SEARCH_CA", value: text(&c.Authorities, c.readAuthorities).shownAs("(set)"), live: true},
		{key: "keys", value: entries(&c.Keys, l.keySettings, l.readKey), live: true},
		{key: "plugins", value: binding{read: l.readPlugins, shown: l.shownPlugins()}, live: true},
		// These two name plugins, and [[scopes]] start from [defaults], wherever each stands in the file.
		{key: "defaults", value: binding{read: l.readDefaults, shown: l.shownRule(c.defaults)}, live: true, readLast: true},
		{key: "scopes", value: binding{read: eachEntry(l.readScope), shown: l.shownScopes()}, live: true, readLast: true},
	}
}

// bucketSettings are the variables, starting with prefix, that say how to reach a bucket.
func bucketSettings(prefix string, b *wire.Bucket) table {
	// The spellings are those of object_store, through which LanceDB reaches a bucket.
	row := func(value binding, names ...string) setting { return bucketVariable(prefix, value, names...) }
	return table{
		row(text(&b.Endpoint, parseEndpoint), "AWS_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "ENDPOINT", "ENDPOINT_URL"),
		row(text(&b.Region, parseWord), "AWS_REGION", "REGION", "AWS_DEFAULT_REGION", "DEFAULT_REGION"),
		row(text(&b.AccessKeyID, parseWord).hidden(), "AWS_ACCESS_KEY_ID", "ACCESS_KEY_ID"),
		row(text(&b.SecretAccessKey, parseWord).hidden(), "AWS_SECRET_ACCESS_KEY", "SECRET_ACCESS_KEY"),
		row(text(&b.SessionToken, parseWord).hidden(), "AWS_SESSION_TOKEN", "SESSION_TOKEN", "AWS_TOKEN", "TOKEN"),
		row(boolean(&b.AllowHTTP), "ALLOW_HTTP", "AWS_ALLOW_HTTP"),
		row(optionalBoolean(&b.VirtualHostedStyleRequest), "AWS_VIRTUAL_HOSTED_STYLE_REQUEST", "VIRTUAL_HOSTED_STYLE_REQUEST"),
		row(text(&b.ServerSideEncryption, parseWord), "AWS_SERVER_SIDE_ENCRYPTION", "SERVER_SIDE_ENCRYPTION"),
		row(text(&b.SSEKMSKeyID, parseWord), "AWS_SSE_KMS_KEY_ID", "SSE_KMS_KEY_ID"),
		row(optionalBoolean(&b.SSEBucketKeyEnabled), "AWS_SSE_BUCKET_KEY_ENABLED", "SSE_BUCKET_KEY_ENABLED"),
		row(text(&b.SSECustomerKeyBase64, parseWord).hidden(), "AWS_SSE_CUSTOMER_KEY_BASE64", "SSE_CUSTOMER_KEY_BASE64"),
	}
}

// bucketVariable is the row of a variable with several spellings, each of which follows the prefix.
func bucketVariable(prefix string, value binding, names ...string) setting {
	s := setting{variable: prefix + names[0], value: value}
	for _, name := range names[1:] {
		s.aliases = append(s.aliases, prefix+name)
	}
	return s
}

// scopeSettings are the keys of [defaults], which each [[scopes]] entry has too.
// All of them go into the digests.
func (l *loader) scopeSettings(r *scopeRule, terms *termSettings) table {
	s := &r.settings
	return table{
		{key: "language", value: text(&s.Language, oneOf(core.Languages()...))},
		{key: "chunker", value: text(&s.Chunker, l.pluginAmong(core.AutoChunker, "chunker"))},
		{key: "embedder", value: text(&s.Embedder, l.pluginAmong(core.NoEmbedder, "embedder"))},
		{key: "reranker", value: text(&s.Reranker, l.pluginAmong(core.DefaultReranker, "reranker"))},
		{key: "terms", value: text(&terms.kind, oneOf("plain", "keyed"))},
		{key: "key_file", value: text(&terms.key, l.readTermKey).hidden()},
		{key: "erase_within", value: duration(&s.EraseWithin, durationIn("1s", "720h"))},
		// Unless they are set, these two are not shown, and so leave the digests as release 1 has them.
		{key: "erase_replaced_within", value: duration(&s.EraseReplacedWithin, durationIn("1s", "720h")).omitZero()},
		{key: "vectors", value: text(&s.Vectors, oneOf(core.Float32, core.Float16))},
		{key: "max_sources", value: whole(&s.MaxSources, 0, 1<<40)},
		{key: "max_bytes", value: size(&s.MaxBytes, "0B", "1024TiB")},
		{key: "read_replicas", value: whole(&r.replicas, 0, 1000)},
		{key: "k1", value: number(&s.K1, 0, 10)},
		{key: "b", value: number(&s.B, 0, 1)},
		{key: "effort", value: number(&s.Effort, core.MinEffort, core.MaxEffort)},
		{key: "searchable", value: custom(&s.Searchable, readSearchable).shownAs(*cmp.Or(s.Searchable, new(core.NamedWeights)))},
		{key: "synonyms", value: custom(&s.Synonyms, readSynonyms).shownAs(*cmp.Or(s.Synonyms, new(core.Synonyms)))},
		{key: "fusion", value: text(&s.Fusion, parseFusion)},
		{key: "weights", value: nested(table{
			{key: "lexical", value: legWeight(&s.Legs.Lexical)},
			{key: "semantic", value: legWeight(&s.Legs.Semantic)},
			{key: "section", value: number(&s.SectionWeight, 0, limits.Weight).omitZero()},
			{key: "title", value: number(&s.Weights.Title, 0, limits.Weight)},
			{key: "heading", value: number(&s.Weights.Heading, 0, limits.Weight)},
			{key: "context", value: number(&s.Weights.Context, 0, limits.Weight)},
			{key: "body", value: number(&s.Weights.Body, 0, limits.Weight)},
		}).checked(func() error {
			if s.Weights == (core.FieldWeights{}) {
				return errors.New("every weight is 0, so no word could match; raise one")
			}
			if a, b := s.Legs.Lexical, s.Legs.Semantic; a != nil && b != nil && *a+*b == 0 {
				return errors.New("lexical and semantic are both 0, so nothing could match; raise one")
			}
			return nil
		})},
	}
}

// feedSettings are the keys of a [[feeds]] entry.
func (l *loader) feedSettings(f *Feed) table {
	return table{
		{key: "url", value: text(&f.URL, l.journalURL).shownAs(withoutCredentials(f.URL))},
		{key: "scope_prefix", value: text(&f.ScopePrefix, l.parseScopePrefix), digest: "feeds"},
	}
}

// keySettings are the keys of a [[keys]] entry, but for token_file, which readKey adds.
func (l *loader) keySettings(k *Key) table {
	return table{
		{key: "name", value: text(&k.Name, l.parseKeyName), digest: "keys"},
		{key: "token", value: l.secret(&k.Secret, anyText, nil), digest: "keys"},
		{key: "access", value: text(&k.Access, oneOf("read", "write", "admin")), digest: "keys"},
		{key: "scopes", value: texts(&k.Scopes, parseScopePattern), digest: "keys"},
		{key: "rate", value: number(&k.Rate, 0.001, 1_000_000).omitZero()},
		{key: "burst", value: whole(&k.Burst, 1, 1_000_000).omitZero()},
	}
}

// pluginSettings are the keys of a [plugins.NAME] table.
func (l *loader) pluginSettings(p *host.Plugin) table {
	return table{
		{key: "module", value: text(&p.Module, l.modulePath).shownAs(withoutCredentials(p.Module))},
		{key: "sha256", value: text(&p.SHA256, parseSHA256)},
		{key: "options", value: custom(&p.Options, l.readOptions).shownAs(shownOptions(p.Options)), digest: "plugins"},
		{key: "secrets", value: custom(&p.Secrets, l.readSecrets).shownAs(shownSecrets(p.Secrets))},
		{key: "memory", value: size(&p.Memory, "64KiB", "4GiB").omitZero()},
		{key: "timeout", value: duration(&p.Timeout, durationIn("1ms", "24h")).omitZero()},
		{key: "concurrency", value: whole(&p.Concurrency, 1, 64).omitZero()},
		{key: "trusted", value: boolean(&p.Trusted)},
		{key: "allow_hosts", value: custom(&p.AllowHosts, readHosts)},
		{key: "folder", value: text(&p.Folder, l.path)},
		{key: "files", value: texts(&p.Files, asWritten).omitZero()},
		{key: "media_types", value: texts(&p.MediaTypes, asWritten).omitZero()},
	}
}
