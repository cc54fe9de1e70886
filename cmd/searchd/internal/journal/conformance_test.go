package journal_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/journaltest"
	"searchd/internal/testkit/check"
)

const ample = 1 << 30

func events(word string, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"type":"message","id":"m%d","text":"%s"}`, i, word)
	}
	return lines
}

func texts(page journal.Page) (lines []string) {
	for _, r := range page.Records {
		lines = append(lines, string(r.Data))
	}
	return lines
}

// end returns the cursor after a partition's last event.
func end(t *testing.T, j journal.Journal, partition string) journal.Cursor {
	records := check.Must(j.Read(t.Context(), partition, journal.Cursor{}, ample)).Records
	return records[len(records)-1].Cursor
}

// expect requires Read to give the lines or the error, and Head to agree.
func expect(t *testing.T, j journal.Journal, partition string, from journal.Cursor, want error, lines ...string) {
	t.Helper()
	page, err := j.Read(t.Context(), partition, from, ample)
	if !errors.Is(err, want) || page.More || !slices.Equal(texts(page), lines) {
		t.Fatalf("Read(%q) gave %.80q, more %v, %v; want %.80q, %v", partition, texts(page), page.More, err, lines, want)
	}
	head, err := j.Head(t.Context(), partition, from)
	if !errors.Is(err, want) || err == nil && head.Unread != uint64(len(lines)) {
		t.Fatalf("Head(%q) gave %+v, %v; want %d unread, %v", partition, head, err, len(lines), want)
	}
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(30 * time.Second):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// watch returns once the subscription is ready.
func watch(ctx context.Context, t *testing.T, j journal.Journal) (changed chan string, ended chan error) {
	changed, ended = make(chan string, 1000), make(chan error, 1)
	ready := make(chan error, 2)
	go func() {
		err := j.Watch(ctx, func() { ready <- nil }, func(name string) { changed <- name })
		ready <- err
		ended <- err
	}()
	if err := receive(t, ready); err != nil {
		t.Fatal(err)
	}
	return changed, ended
}

func TestConformance(t *testing.T) {
	journaltest.Each(t, func(t *testing.T, fresh func(*testing.T) journaltest.Writable) {
		for name, test := range map[string]func(*testing.T, journaltest.Writable){
			"ListsInPagesByBytes":               listsInPages,
			"ReadsResumeAndKeepTheirBudget":     readsResume,
			"BudgetIsExact":                     budgetIsExact,
			"UnknownPartitionIsAbsent":          unknownIsAbsent,
			"RewriteIsNoticedWhateverItsLength": rewriteIsNoticed,
			"RetentionOfUnreadEventsIsAGap":     retentionIsAGap,
			"WatchTellsOfAppendsAndOfItsEnd":    watchTells,
			"CancelledCallsFail":                cancelledCallsFail,
		} {
			t.Run(name, func(t *testing.T) { test(t, fresh(t)) })
		}
	})
}

func listsInPages(t *testing.T, j journaltest.Writable) {
	if names := check.Must(j.List(t.Context(), "", 3)); len(names) != 0 {
		t.Fatalf("an empty journal lists %q", names)
	}
	want := []string{"Z", "a", "a-b", "a.b", "a_b", "b", "c", "d", "e", "é"}
	for _, name := range slices.Backward(want) {
		j.Append(name, events("x", 1)...)
	}
	after := ""
	for page := range slices.Chunk(want, 3) {
		if got := check.Must(j.List(t.Context(), after, 3)); !slices.Equal(got, page) {
			t.Fatalf("after %q come %q, want %q", after, got, page)
		}
		after = page[len(page)-1]
	}
}

func readsResume(t *testing.T, j journaltest.Writable) {
	random := rand.New(rand.NewPCG(1, 2))
	var unread []string
	var at journal.Cursor
	for range 25 {
		j.Append("other", events("noise", 2)...)
		fresh := events(strings.Repeat("w", 1<<random.IntN(14)), 1+random.IntN(30))
		last := j.Append("p", fresh...)
		unread = append(unread, fresh...)
		if head, want := check.Must(j.Head(t.Context(), "p", at)), (journal.Head{Position: last, Unread: uint64(len(unread))}); head != want {
			t.Fatalf("the head is %+v, want %+v", head, want)
		}
		budget, fit := 1<<(6+random.IntN(14)), 0
		for room := budget; fit < len(unread) && len(unread[fit]) <= room; fit++ {
			room -= len(unread[fit])
		}
		page := check.Must(j.Read(t.Context(), "p", at, budget))
		if !slices.Equal(texts(page), unread[:fit]) || page.More != (fit < len(unread)) {
			t.Fatalf("read %d events, more %v; want %d of %d", len(page.Records), page.More, fit, len(unread))
		}
		used := random.IntN(fit + 1)
		for _, r := range page.Records[:used] {
			if r.Cursor.Position <= at.Position || len(r.Cursor.State) > journal.MaxState {
				t.Fatalf("%+v follows %+v", r.Cursor, at)
			}
			at = r.Cursor
		}
		unread = unread[used:]
	}
	expect(t, j, "p", at, nil, unread...)
	expect(t, j, "p", end(t, j, "p"), nil)
}

func budgetIsExact(t *testing.T, j journaltest.Writable) {
	lines := events(strings.Repeat("w", 200_000), 2)
	j.Append("p", lines...)
	size := len(lines[0])
	for budget, want := range map[int]int{0: 0, size - 1: 0, size: 1, 2*size - 1: 1, 2 * size: 2} {
		if page := check.Must(j.Read(t.Context(), "p", journal.Cursor{}, budget)); !slices.Equal(texts(page), lines[:want]) || page.More != (want < 2) {
			t.Errorf("a budget of %d gave %d events, more %v", budget, len(page.Records), page.More)
		}
	}
}

func unknownIsAbsent(t *testing.T, j journaltest.Writable) {
	j.Append("p", events("x", 1)...)
	for _, name := range []string{"q", "", "*", ">", "p q", "./p", "p\x00", strings.Repeat("q", 300)} {
		expect(t, j, name, journal.Cursor{}, journal.ErrAbsent)
	}
	at := end(t, j, "p")
	j.Delete("p")
	expect(t, j, "p", at, journal.ErrAbsent)
}

func rewriteIsNoticed(t *testing.T, j journaltest.Writable) {
	for _, n := range []int{2, 3, 4} {
		j.Rewrite("p", events("old", 3)...)
		at := end(t, j, "p")
		j.Rewrite("p", events("new", n)...)
		expect(t, j, "p", at, journal.ErrRewritten)
		expect(t, j, "p", journal.Cursor{}, nil, events("new", n)...)
	}
	expect(t, j, "p", journal.Cursor{Position: 1, State: "of another kind"}, journal.ErrRewritten)
}

func retentionIsAGap(t *testing.T, j journaltest.Writable) {
	retention, ok := j.(interface{ Expire(string, uint64) })
	if !ok {
		return // a folder keeps everything
	}
	lines := append(events("x", 4), `{"type":"begin"}`)
	j.Append("p", lines...)
	r := check.Must(j.Read(t.Context(), "p", journal.Cursor{}, ample)).Records
	retention.Expire("p", r[1].Cursor.Position)
	expect(t, j, "p", journal.Cursor{}, journal.ErrGap)
	expect(t, j, "p", r[0].Cursor, journal.ErrGap)
	expect(t, j, "p", r[1].Cursor, nil, lines[2:]...)
	expect(t, j, "p", r[2].Cursor, nil, lines[3:]...)
	retention.Expire("p", r[3].Cursor.Position)
	expect(t, j, "p", journal.Cursor{}, nil, lines[4])
}

func watchTells(t *testing.T, j journaltest.Writable) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	changed, ended := watch(ctx, t, j)
	for _, name := range []string{"a", "B.c", "a"} {
		j.Append(name, events("x", 1)...)
		for got := ""; got != name; {
			got = receive(t, changed)
		}
	}
	cancel()
	if err := receive(t, ended); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func cancelledCallsFail(t *testing.T, j journaltest.Writable) {
	j.Append("p", events("x", 1)...)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, list := j.List(ctx, "", 1)
	_, head := j.Head(ctx, "p", journal.Cursor{})
	_, read := j.Read(ctx, "p", journal.Cursor{}, ample)
	for _, err := range []error{list, head, read} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
