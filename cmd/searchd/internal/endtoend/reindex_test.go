package endtoend

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/tinybert"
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
	// client is nil while the server is down.
	client  atomic.Pointer[Service]
	stopped atomic.Bool
	clients sync.WaitGroup

	searches, writes, interrupted atomic.Int64
}

func (tr *traffic) run(every time.Duration, count *atomic.Int64, request func(svc Service, n int) error) {
	tr.clients.Go(func() {
		tick := time.Tick(every)
		for n, again := 0, false; (again || !tr.stopped.Load()) && tr.t.Context().Err() == nil; <-tick {
			client := tr.client.Load()
			if client == nil {
				continue
			}
			err := request(*client, n)
			again = err != nil
			switch {
			case err == nil:
				n++
				count.Add(1)
			case tr.client.Load() != client:
				tr.interrupted.Add(1)
			default:
				tr.t.Errorf("a request failed while the server was up: %v", err)
				return
			}
		}
	})
}

func TestSciFactChangesItsModelUnderTrafficAndAKill(t *testing.T) {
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
	_, err := s.Compact(ctx, scope) // Only a merge builds a vector index.
	s.must(err)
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
	tr.client.Store(new(s.Service))
	// The first half is never written, so its cosines can be looked up afterwards.
	kept, churned := documents[:len(documents)/2], documents[len(documents)/2:]
	var searches []titleSearch
	tr.run(20*time.Millisecond, &tr.searches, func(svc Service, n int) error {
		doc := kept[n%len(kept)]
		mode := []core.Mode{core.Semantic, core.Hybrid}[(n+n/len(kept))%2]
		answer, err := svc.Search(ctx, scope, titleQuery(doc, mode))
		if err == nil {
			searches = append(searches, titleSearch{doc, mode, answer})
		}
		return err
	})
	tr.run(50*time.Millisecond, &tr.writes, func(svc Service, n int) error {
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
	_, err = s.Reindex(ctx, scope, core.Reindex{Embedder: "e5"})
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
	await(func(r core.ReindexStatus) bool { return r.SourcesDone >= len(documents)/4 })
	writesBeforeKill := tr.writes.Load()
	atKill := await(func(r core.ReindexStatus) bool { return r.State == core.ReindexRunning })
	tr.client.Store(nil)
	s.Kill()
	s.Start()
	resumed := await(func(r core.ReindexStatus) bool { return r.State == core.ReindexRunning })
	// The kill loses nothing. Only a write takes a source off the branch, and one may have been cut off.
	if removed := int(tr.writes.Load()-writesBeforeKill) + 1; resumed.SourcesDone < atKill.SourcesDone-removed {
		t.Errorf("%d sources were done before the kill, and %d after", atKill.SourcesDone, resumed.SourcesDone)
	}
	tr.client.Store(new(s.Service))
	await(func(r core.ReindexStatus) bool { return r.State == core.ReindexPromoted })
	took := time.Since(began)
	writes, searched := tr.writes.Load(), tr.searches.Load()
	check.Eventually(t, func() error {
		if tr.writes.Load() < writes+6 || tr.searches.Load() < searched+6 {
			return errors.New("the traffic does not go on after the switch")
		}
		return nil
	})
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
	checkTitleSearches(s, kept, searches)
	s.Stop()
}

// The traffic here is as heavy as the machine allows: more clients than cores, none of which
// pauses. The models are tiny, so that it runs everywhere.
func TestAReindexEndsWhileClientsKeepEveryCoreBusy(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the embedder")
	}
	const firstSources = 2000
	s, ctx := New(t, Options{Config: fmt.Sprintf(`
defaults.embedder = "old"
plugins.old = { module = "builtin:bert", options = { model = %q } }
plugins.new = { module = "builtin:bert", options = { model = %q } }`,
		tinybert.Write(t, tinybert.New(1).Files()), tinybert.Write(t, tinybert.New(2).Files()))}), t.Context()
	s.Start()
	var sources atomic.Int64
	newSource := func() core.Upsert {
		id := fmt.Sprint("n", sources.Add(1))
		return note(id, "r1", "a note about tea and its number "+id)
	}
	var batch core.Batch
	for range firstSources {
		batch.Ops = append(batch.Ops, core.Op{Upsert: new(newSource())})
	}
	_, err := s.Batch(ctx, scope, batch)
	s.must(err)

	tr := &traffic{t: t}
	defer tr.clients.Wait()
	defer tr.stopped.Store(true)
	tr.client.Store(new(s.Service))
	for range 2 * runtime.NumCPU() {
		tr.run(time.Microsecond, &tr.searches, func(svc Service, n int) error {
			_, err := svc.Search(ctx, scope, core.Query{Q: fmt.Sprint("tea number n", n)})
			return err
		})
	}
	tr.run(time.Microsecond, &tr.writes, func(svc Service, _ int) error {
		_, err := svc.Upsert(ctx, scope, newSource())
		return err
	})
	began := time.Now()
	_, err = s.Reindex(ctx, scope, core.Reindex{Embedder: "new"})
	s.must(err)
	s.must(check.Poll(3*check.HangTimeout, func() error {
		status, err := s.ReindexStatus(ctx, scope)
		if err != nil || status.Error != "" {
			t.Fatalf("the reindex is at %+v, %v", status, err)
		}
		if status.State != core.ReindexPromoted {
			return fmt.Errorf("the reindex is still at %+v", status)
		}
		return nil
	}))
	searches, writes := tr.searches.Load(), tr.writes.Load()
	t.Logf("it took %v, under %d searches and %d writes", time.Since(began).Round(time.Millisecond), searches, writes)
	if searches == 0 || writes == 0 {
		t.Error("the reindex held up the traffic")
	}
	tr.stopped.Store(true)
	tr.clients.Wait()
	status, err := s.Status(ctx, scope)
	s.must(err)
	check.Equal(t, status.Embedder.Name, "new")
	check.Equal(t, status.Sources, int(sources.Load()))
}
