package simulation

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"searchd/core"
	"searchd/core/internal/fakestore"
	"searchd/core/storage"
)

const (
	backupMade   = "a backup is made"
	backupFailed = "a backup fails"
)

// A readAllRefs searches every ref. The model takes a backup for one, answered by the copy,
// so the copy must have all refs as they were at one moment of the backup.
type readAllRefs struct{}

func (readAllRefs) String() string { return "read all refs" }

func (readAllRefs) searches() []operation {
	searches := []operation{search{}}
	for _, name := range refNames {
		searches = append(searches, atRef{name, search{}})
	}
	return searches
}

func (r readAllRefs) send(ctx context.Context, scope *core.Scope) (answer, error) {
	var texts []string
	for _, op := range r.searches() {
		a, err := op.send(ctx, scope)
		if errors.Is(err, core.ErrNotFound) {
			a.text = string(core.ErrNotFound)
		} else if err != nil {
			return answer{}, err
		}
		texts = append(texts, a.text)
	}
	return answer{text: strings.Join(texts, " | ")}, nil
}

func (r readAllRefs) step(s state) (state, string) {
	var texts []string
	for _, op := range r.searches() {
		_, text := op.step(s)
		texts = append(texts, text)
	}
	return s, strings.Join(texts, " | ")
}

// backUpNowAndThen sends backups to one destination, beside the clients.
func (w *world) backUpNowAndThen() {
	random := rand.New(rand.NewPCG(w.seed, 103))
	_, w.copied = readAllRefs{}.step(state{})
	for range 3 {
		time.Sleep(upTo(random, w.pause/2))
		w.backUp(w.anyProcess(random), random.IntN(2) == 0, func(*process) {})
	}
}

// backUp runs a backup and inspects the copy, which must be whole however the backup ends.
// One that fails may leave the earlier copy.
func (w *world) backUp(p *process, verify bool, inspect func(served *process)) (made bool) {
	call := w.now()
	report, err := p.engine.Backup(context.Background(), p.viewOfDestination(), core.Backup{Scopes: []string{scopeName}, Verify: verify})
	if len(report.Failed) > 0 {
		err = &core.Error{Code: report.Failed[0].Code, Message: report.Failed[0].Message}
	}
	served := w.serveCopy()
	a, unreadable := readAllRefs{}.send(context.Background(), served.scope)
	w.check(served, core.Check{})
	inspect(served)
	closeErr := served.engine.Close()

	w.mu.Lock()
	defer w.mu.Unlock()
	w.logf("%s backs up, from %.9f (made: %t), and the copy has %q", p.name, time.Duration(call).Seconds(), err == nil, a.text)
	w.must(errors.Join(unreadable, closeErr))
	if e, ok := errors.AsType[*core.Error](err); err != nil && (!ok || e.Code != core.ErrNotFound && !slices.Contains(passing, e.Code)) {
		w.failf("%s: a backup by %s gives %v", falseAlarm, p.name, err)
	}
	if err == nil || a.text != w.copied {
		w.history = append(w.history, porcupine.Operation{Input: readAllRefs{}, Call: call, Output: a, Return: w.now()})
	}
	w.copied = a.text
	if err != nil {
		w.counts[backupFailed]++
		return false
	}
	w.counts[backupMade]++
	return true
}

// viewOfDestination is slow to take objects, so that merges and crashes meet a backup's hold.
// Its calls fail before or after their effect.
func (p *process) viewOfDestination() storage.Store {
	w, view := p.w, p.w.destination.Client()
	view.Intercept(func(call fakestore.Call, effect func() error) error {
		var random *rand.Rand
		var calm bool
		w.locked(func() {
			subject := call.Op
			if call.Op != "delete" { // Those come in the order of their random names.
				subject += w.alias(call.Key)
			}
			random, calm = w.randomFor("the destination "+subject), w.faultsOver
		})
		delay, fails := 20*time.Millisecond, !calm && random.Float64() < w.faultRate/4
		if call.Op == "create" && isData(call.Key) && !calm {
			delay = w.pause / 2
		}
		if !p.wait(context.Background(), upTo(random, delay)) || p.dead() || fails && random.IntN(2) == 0 {
			return errInjected
		}
		err := effect()
		if fails {
			return errInjected
		}
		return err
	})
	return view
}

// serveCopy opens an engine on a copy of the destination, so that its upkeep changes nothing there.
func (w *world) serveCopy() *process {
	store := fakestore.New()
	for key, data := range w.destination.Objects() {
		err := store.Create(context.Background(), key, func(out io.Writer) error {
			_, err := out.Write(data)
			return err
		})
		w.locked(func() { w.must(err) })
	}
	p := &process{w: w, name: "the copy", cache: filepath.Join(w.folder, fmt.Sprint("copy", w.now()))}
	p.open(store)
	return p
}

// checkLastBackup checks that a backup works once the faults have ended, and that it leaves
// the destination with the live rows and nothing else.
func (w *world) checkLastBackup(p *process, live string) {
	made := w.backUp(p, false, func(served *process) { w.checkAtRest(served, live) })
	w.mu.Lock()
	defer w.mu.Unlock()
	if !made {
		w.failf("%s has not recovered: a backup fails", p.name)
	}
	for key := range w.destination.Objects() {
		if left, ok := w.reached[key]; isData(key) && (!ok || !left.IsZero()) {
			w.failf("not erased: the destination keeps %s", w.alias(key))
		}
	}
}
