package metrics

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core"
)

func (m *Metrics) shows(t *testing.T, lines ...string) {
	t.Helper()
	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequest("GET", "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(answer.Body.String(), "\n"+line+"\n") {
			t.Errorf("no line says %s", line)
		}
	}
}

func TestErasureLagRunsFromTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, stats := New(), core.Stats{}
		m.WatchEngine(func() core.Stats { return stats })
		m.shows(t, "searchd_erasure_lag_seconds 0")
		stats = core.Stats{ErasuresPending: 1, ErasureDue: time.Now().Add(time.Minute)}
		m.shows(t, "searchd_erasure_lag_seconds 0", "searchd_erasures_pending 1")
		time.Sleep(90 * time.Second)
		m.shows(t, "searchd_erasure_lag_seconds 30")
	})
}

func TestWorkThatIsCalledOffIsNoFailure(t *testing.T) {
	m := New()
	for _, err := range []error{nil, context.Canceled, errors.New("broken")} {
		m.Work(core.WorkMerge, time.Second, err)
		m.PluginCall("text", time.Second, err)
	}
	m.shows(t, `searchd_upkeep_seconds_sum{work="merge"} 3`, `searchd_upkeep_failures_total{work="merge"} 1`, `searchd_plugin_failures_total{plugin="text"} 1`)
}
