package endtoend

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/core"
)

func BenchmarkAForwardedRequest(b *testing.B) {
	f := startCluster(b, wordsOnly)
	owner, other := f.nodes[0], f.nodes[1]
	name, random := f.scopeOf(owner, "s"), rand.New(rand.NewPCG(1, 1))
	var batch core.Batch
	for i := range 10_000 {
		var text strings.Builder
		for range 60 {
			fmt.Fprintf(&text, "w%d ", int(random.ExpFloat64()*500))
		}
		batch.Ops = append(batch.Ops, core.Op{Upsert: new(note(fmt.Sprint(i), "r1", text.String()))})
	}
	_, err := owner.Batch(b.Context(), name, batch)
	owner.must(err)
	post := func(n *node, route, body string) time.Duration {
		request, err := http.NewRequestWithContext(b.Context(), "POST", n.URL+"/v1/"+name+route, strings.NewReader(body))
		n.must(err)
		request.Header.Set("Authorization", "Bearer "+Token)
		began := time.Now()
		answer, err := http.DefaultClient.Do(request)
		n.must(err)
		_, err = io.Copy(io.Discard, answer.Body)
		n.must(cmp.Or(err, answer.Body.Close()))
		if answer.StatusCode != http.StatusOK {
			b.Fatal(answer.Status)
		}
		return time.Since(began)
	}
	for b.Loop() {
		for _, kind := range []struct {
			route, body string
			times       int
		}{{"search", `{"q": "w%d w7"}`, 3000}, {"upsert", `{"source": "new%d", "text": "tea"}`, 200}} {
			var took [2][]time.Duration
			for i := range 2 * kind.times {
				took[i%2] = append(took[i%2], post([]*node{owner, other}[i%2], "/"+kind.route, fmt.Sprintf(kind.body, i%1000)))
			}
			for i, path := range []string{"direct", "forwarded"} {
				slices.Sort(took[i])
				b.ReportMetric(float64(took[i][kind.times/2].Microseconds()), path+"-"+kind.route+"-µs")
			}
		}
	}
}
