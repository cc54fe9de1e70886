package metrics

import (
	"fmt"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/feed"
	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/frozen"
)

func TestMetricsAreAsPromised(t *testing.T) {
	m := New()
	m.Route("GET /healthz")(200, 0)
	m.PluginCall("plain", 0, nil)
	m.WatchLoad(func() (int, int) { return 0, 0 })
	m.WatchCluster(func() Cluster { return Cluster{} })
	m.WatchEngine(func() core.Stats { return core.Stats{} })
	m.WatchFeed("chat-", func() feed.Stats { return feed.Stats{Counts: map[feed.Counter]uint64{{}: 1}} })
	var lines []string
	for _, family := range check.Must(m.registry.Gather()) {
		if !strings.HasPrefix(family.GetName(), "searchd_") {
			continue
		}
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		lines = append(lines, fmt.Sprint(family.GetName(), " ", strings.ToLower(family.GetType().String()), " ", labels))
	}
	frozen.Check(t, "metrics", lines)
}
