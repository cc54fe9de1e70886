package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"strings"
	"time"

	"searchd/core/storage"
)

var errInjected = errors.New("injected failure")

// A fault is what goes wrong with one call.
type fault string

const (
	none        fault = ""
	failBefore  fault = "fails before its effect"
	failAfter   fault = "loses its reply"
	refuse      fault = "is refused"
	landLate    fault = "fails, and lands later"
	stallBefore fault = "stalls before its effect"
	stallAfter  fault = "stalls after its effect"
	notFound    fault = "is not found"
	outage      fault = "starts an outage"
)

var faults = []fault{failBefore, failAfter, refuse, landLate, stallBefore, stallAfter, notFound, outage}

// A link is one process's way to the world's store.
type link struct{ *process }

// A localLink is the link to a directory.
type localLink struct{ link }

func (l localLink) Path(key string) string { return l.w.store.(storage.Local).Path(key) }

// dice depend on the seed, the simulated time and a subject, but not on the
// order in which goroutines that run at one instant ask for them.
func (w *world) dice(subject string) *rand.Rand {
	h := fnv.New64a()
	_, _ = io.WriteString(h, subject)
	return rand.New(rand.NewPCG(w.seed<<32^uint64(w.now()), h.Sum64()))
}

func upTo(dice *rand.Rand, limit time.Duration) time.Duration {
	return 1 + time.Duration(dice.Int64N(int64(limit)))
}

// alias names a key without its random part, which differs from run to run.
func (w *world) alias(key string) string {
	if alias, ok := w.aliases[key]; ok {
		return alias
	}
	if isScratch(key) {
		return "probe/" + key[strings.LastIndexAny(key, "/-")+1:]
	}
	return key
}

// choose picks the fault of a call.
func (l link) choose(dice *rand.Rand, op, key string) fault {
	if l.w.calm {
		return none
	}
	f := none
	if dice.Float64() < l.w.faultRate {
		f = l.w.faults[dice.IntN(len(l.w.faults))]
	}
	switch {
	case time.Now().Before(l.outageEnds):
		return l.outageFault
	case op == "create" && isScratch(key): // A probe makes so many that it would seldom end.
		return none
	case f == outage:
		l.outageEnds = time.Now().Add(upTo(dice, []time.Duration{time.Second, 30 * time.Second}[dice.IntN(2)]))
		l.outageFault = []fault{failBefore, failAfter, landLate}[dice.IntN(3)]
		return l.outageFault
	case f == notFound && (op != "get" || l.missed[key]): // One that does not pass is damage.
		return none
	case f == notFound:
		l.missed[key] = true
	}
	return f
}

// call runs an effect, with the world locked, between two delays. The effect is
// told whether its caller will hear that it succeeded.
func (l link) call(ctx context.Context, op, key string, effect func(heard bool) error) (err error) {
	w := l.w
	w.mu.Lock()
	what := fmt.Sprint(l.name, " ", op, " ", w.alias(key))
	dice := w.dice(what)
	f := l.choose(dice, op, key)
	w.tally[string(f)]++
	w.mu.Unlock()

	before, after := upTo(dice, 20*time.Millisecond), upTo(dice, 20*time.Millisecond)
	long := upTo(dice, []time.Duration{time.Second, w.eraseWithin}[dice.IntN(2)])
	switch f {
	case stallBefore:
		before = long
	case stallAfter:
		after = long
	}
	apply := func(heard bool) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		err := effect(heard)
		w.logf("%s %s (ok: %t)", what, f, err == nil)
		return err
	}
	if l.dead() {
		return errInjected
	}
	arrived := l.wait(ctx, before)
	switch {
	case op == "create" && !w.local && (f == landLate || !arrived && dice.IntN(2) == 0):
		w.background.Go(func() {
			time.Sleep(long)
			_ = apply(false)
			w.locked(func() { w.late[key] = true })
		})
		return errInjected
	case !arrived && w.local && dice.IntN(2) == 0:
		_ = apply(false)
		return errInjected
	case !arrived, f == failBefore, f == landLate:
		return errInjected
	case f == refuse:
		return []error{storage.ErrRefused, storage.ErrFull}[dice.IntN(2)]
	case f == notFound:
		return storage.ErrNotFound
	}
	if err = apply(f != failAfter); !l.wait(ctx, after) || f == failAfter {
		return errInjected
	}
	return err
}

func (l link) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	var data []byte
	err := l.call(ctx, "get", key, func(bool) (err error) {
		data, err = l.w.read(key, offset, length)
		return err
	})
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (l link) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	w := l.w
	var body bytes.Buffer
	if err := write(&body); err != nil {
		return err
	}
	w.locked(func() {
		if isData(key) {
			w.aliases[key] = fmt.Sprintf("%s-%s-%d-%d", key[:strings.LastIndex(key, "-")], l.name, w.now(), body.Len())
		}
	})
	err := l.call(ctx, "create", key, func(heard bool) error {
		if w.local && !heard && w.dice(w.alias(key)).IntN(2) == 0 {
			w.unsynced[key] = body.Bytes() // It was taken back, but not durably.
			return errInjected
		}
		if err := w.put(key, body.Bytes()); err != nil {
			return err
		}
		w.sync(path.Dir(key))
		w.created(l.process, key)
		return nil
	})
	if l.dead() && isData(key) {
		w.locked(func() { w.unfinished++ })
	}
	return err
}

func (l link) List(ctx context.Context, prefix, after string, limit int) (page []storage.Object, err error) {
	err = l.call(ctx, "list", prefix, func(bool) (err error) {
		l.w.sync(prefix)
		page, err = l.w.store.List(context.Background(), prefix, after, limit)
		return err
	})
	if err != nil {
		return nil, err
	}
	return page, nil
}

func (l link) Delete(ctx context.Context, keys ...string) error {
	w := l.w
	return l.call(ctx, "delete", fmt.Sprint(len(keys), " keys"), func(heard bool) error {
		for _, key := range keys {
			if !heard && w.dice(w.alias(key)).IntN(2) == 0 {
				continue
			}
			if data, err := w.read(key, 0, storage.ToEnd); err == nil && w.local && !heard {
				w.unsynced[key] = data
			}
			w.deleting(l.process, key)
			w.must(w.store.Delete(context.Background(), key))
		}
		return nil
	})
}

func (l link) Sweep(ctx context.Context) error {
	return l.call(ctx, "sweep", "", func(bool) error {
		l.w.unfinished = 0
		return nil
	})
}

func isScratch(key string) bool { return strings.HasPrefix(key, "probe/") }

func isData(key string) bool { return strings.HasPrefix(key, "data/") }

func (w *world) read(key string, offset, length int64) ([]byte, error) {
	body, err := w.store.Get(context.Background(), key, offset, length)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

func (w *world) put(key string, data []byte) error {
	return w.store.Create(context.Background(), key, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

// sync makes the removals from a folder durable.
func (w *world) sync(folder string) {
	for key := range w.unsynced {
		if strings.HasPrefix(key, folder) {
			delete(w.unsynced, key)
		}
	}
}

// losePower undoes what was not synced: files that a directory had removed come
// back, and copies in the cache, which is never synced, are lost or torn.
func (w *world) losePower(p *process) {
	for key, data := range w.unsynced {
		if w.dice(w.alias(key)).IntN(2) == 0 && w.put(key, data) == nil {
			w.created(p, key)
		}
	}
	clear(w.unsynced)
	for _, file := range p.copies() {
		data, err := os.ReadFile(file)
		w.must(errors.Join(err, os.Remove(file)))
		dice := w.dice(w.aliasOfCopy(file))
		switch cut := dice.IntN(len(data) + 1); dice.IntN(4) {
		case 0:
			continue
		case 1:
			data = data[:cut]
		case 2:
			clear(data[cut:])
		}
		w.must(os.WriteFile(file, data, 0o600))
	}
}
