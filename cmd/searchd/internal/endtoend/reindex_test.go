package endtoend

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

var switchDocuments = flag.Int("documents", 200, "how many of SciFact's 5,183 documents are switched to another model")

const (
	oldModel = "sentence-transformers/all-MiniLM-L6-v2"
	newModel = "intfloat/e5-small-v2"
	e5Config = `
[plugins.e5]
module = "builtin:bert"
options = { model = "` + newModel + `", query_prefix = "query: ", document_prefix = "passage: " }
`
)

type beirRecord struct {
	ID    string `json:"_id"`
	Title string
	Text  string
}

func readSciFact(t *testing.T, name string, most int) (records []beirRecord) {
	file, err := os.Open(testenv.Shared(t, "data/scifact/"+name+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	for lines := json.NewDecoder(unzipped); lines.More() && len(records) < most; {
		var record beirRecord
		if err := lines.Decode(&record); err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

// hubEnv lets a server share this user's models, and fetch them as this user does.
func hubEnv(t *testing.T) []string {
	if testing.Short() {
		t.Skip("embeds for a minute")
	}
	return testenv.Models(t, oldModel, newModel)
}

// A traffic searches and writes until it is stopped. It sends a request again
// only if the server was down at some time during it.
type traffic struct {
	t *testing.T
	// life is nil while the server is down.
	life    atomic.Pointer[Service]
	stopped atomic.Bool
	clients sync.WaitGroup

	searches, writes, interrupted atomic.Int64
}

func (tr *traffic) run(every time.Duration, count *atomic.Int64, request func(svc Service, n int) error) {
	tr.clients.Go(func() {
		tick := time.Tick(every)
		for n, again := 0, false; (again || !tr.stopped.Load()) && tr.t.Context().Err() == nil; <-tick {
			life := tr.life.Load()
			if life == nil {
				continue
			}
			err := request(*life, n)
			again = err != nil
			switch {
			case err == nil:
				n++
				count.Add(1)
			case tr.life.Load() != life:
				tr.interrupted.Add(1)
			default:
				tr.t.Errorf("a request failed while the server was up: %v", err)
				return
			}
		}
	})
}

func TestSciFactChangesItsModelUnderTrafficAndAKill(t *testing.T) {
	const scope = "scifact"
	s, ctx := New(t, Options{Config: e5Config, Env: hubEnv(t)}), t.Context()
	documents, queries := readSciFact(t, "corpus", *switchDocuments), readSciFact(t, "queries", 20)
	s.Start()
	want := map[string]string{} // the revision of each source
	for some := range slices.Chunk(documents, 100) {
		var batch core.Batch
		for _, doc := range some {
			want[doc.ID] = "first"
			batch.Ops = append(batch.Ops, core.Op{Upsert: &core.Upsert{Source: doc.ID, Revision: "first", Title: doc.Title, Text: &doc.Text, Embedder: "minilm"}})
		}
		_, err := s.Batch(ctx, scope, batch)
		s.must(err)
	}
	if out, err := s.Command("--scope", scope, "ref", "tag", "before").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	results := func(ref string) (hits [][]core.Hit) {
		for _, q := range queries {
			answer, err := s.At(ref).Search(ctx, scope, core.Query{Q: q.Text, Exact: true})
			s.must(err)
			if len(answer.Results) == 0 {
				t.Fatalf("%s finds nothing for %q", ref, q.Text)
			}
			hits = append(hits, answer.Results)
		}
		return hits
	}
	before := results("main")

	tr := &traffic{t: t}
	defer tr.clients.Wait()
	defer tr.stopped.Store(true)
	tr.life.Store(new(s.Service))
	// The first half is never written, so each title must find its own document, which
	// a query embedded for the other space would not.
	kept, churned := documents[:len(documents)/2], documents[len(documents)/2:]
	// A title such as "Table of Contents" says too little.
	kept = slices.DeleteFunc(slices.Clone(kept), func(doc beirRecord) bool { return len(strings.Fields(doc.Title)) < 5 })
	// The reindex makes way for requests, so a long one gets them less often.
	pace := time.Duration(max(1, len(documents)/500))
	tr.run(pace*20*time.Millisecond, &tr.searches, func(svc Service, n int) error {
		doc := kept[n%len(kept)]
		answer, err := svc.Search(ctx, scope, core.Query{Q: doc.Title, Mode: []core.Mode{core.Semantic, core.Hybrid}[n%2], Limit: max(20, len(documents)/50), Exact: true})
		if err == nil && !slices.ContainsFunc(answer.Results, func(h core.Hit) bool { return h.Source == doc.ID }) {
			t.Errorf("at version %d, %q does not find its document", answer.Version, doc.Title)
		}
		return err
	})
	tr.run(pace*50*time.Millisecond, &tr.writes, func(svc Service, n int) error {
		id, revision := churned[n*7%len(churned)].ID, fmt.Sprint("r", n)
		switch n % 3 {
		case 0:
			delete(want, id)
			_, err := svc.Delete(ctx, scope, core.Delete{Source: id})
			return err
		case 1:
			id = fmt.Sprint("note", n)
		}
		want[id] = revision
		_, err := svc.Upsert(ctx, scope, core.Upsert{Source: id, Revision: revision, Text: new(fmt.Sprint("Shopping list ", n, ": bread and candles."))})
		return err
	})

	began := time.Now()
	_, err := s.Reindex(ctx, scope, core.Reindex{Embedder: "e5"})
	s.must(err)
	await := func(reached func(core.ReindexStatus) bool) core.ReindexStatus {
		for tick := time.Tick(20 * time.Millisecond); ; <-tick {
			status, err := s.ReindexStatus(ctx, scope)
			s.must(err)
			if reached(status) {
				return status
			}
			if status.State != core.ReindexRunning || status.Error != "" || t.Failed() || time.Since(began) > 3*check.HangTimeout+time.Duration(len(documents))*time.Second {
				t.Fatalf("the reindex is at %+v", status)
			}
		}
	}
	atKill := await(func(r core.ReindexStatus) bool {
		return r.State == core.ReindexRunning && r.SourcesDone >= len(documents)/4
	})
	tr.life.Store(nil)
	s.Kill()
	s.Start()
	resumed := await(func(r core.ReindexStatus) bool { return r.State == core.ReindexRunning })
	if resumed.SourcesDone < atKill.SourcesDone/2 {
		t.Errorf("%d sources were done before the kill, and %d after", atKill.SourcesDone, resumed.SourcesDone)
	}
	tr.life.Store(new(s.Service))
	await(func(r core.ReindexStatus) bool { return r.State == core.ReindexPromoted })
	took := time.Since(began)
	for writes, tick := tr.writes.Load(), time.Tick(20*time.Millisecond); tr.writes.Load() < writes+6 && !t.Failed(); {
		<-tick
	}
	tr.stopped.Store(true)
	tr.clients.Wait()
	t.Logf("%d documents in %v, killed at %d: %d searches and %d writes, and %d requests cut off by the kill",
		len(documents), took.Round(time.Second), atKill.SourcesDone, tr.searches.Load(), tr.writes.Load(), tr.interrupted.Load())

	got := map[string]string{}
	for u, err := range s.Export(ctx, scope) {
		s.must(err)
		got[u.Source] = u.Revision
		if u.Space.Model != newModel {
			t.Fatalf("%s has vectors of %s", u.Source, u.Space.Model)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the scope has %d sources, which are not the %d that were acknowledged", len(got), len(want))
	}
	if tagged, err := s.At("before").Status(ctx, scope); err != nil || !strings.EqualFold(tagged.Space.Model, oldModel) {
		t.Errorf("the tag is %+v, %v", tagged, err)
	}
	if !reflect.DeepEqual(results("before"), before) {
		t.Error("the tag gives other results than it did")
	}
	if reflect.DeepEqual(results("main"), before) {
		t.Error("main gives the results that it did")
	}
	s.Stop()
}
