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

// A faultyStore is one process's view of the world's store, with delays and faults.
type faultyStore struct{ *process }

// A faultyLocalStore is a faultyStore over a directory.
type faultyLocalStore struct{ faultyStore }

func (s faultyLocalStore) Path(key string) string { return s.w.store.(storage.Local).Path(key) }

// randomFor returns numbers that depend on the seed, the simulated time and a subject, but not on the
// order in which goroutines that run at one instant ask for them.
func (w *world) randomFor(subject string) *rand.Rand {
	h := fnv.New64a()
	_, _ = io.WriteString(h, subject)
	return rand.New(rand.NewPCG(w.seed<<32^uint64(w.now()), h.Sum64()))
}

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return 1 + time.Duration(random.Int64N(int64(limit)))
}

// alias names a key without its random part, which differs from run to run.
func (w *world) alias(key string) string {
	if alias, ok := w.aliases[key]; ok {
		return alias
	}
	if isSelfTest(key) {
		return "probe/" + key[strings.LastIndexAny(key, "/-")+1:]
	}
	return key
}

// An outagePeriod gives one fault to all of a process's calls.
type outagePeriod struct {
	from, to time.Time
	fault    fault
}

// currentOutage leaves out outages that begin at this instant, and of several takes the
// one that ends last, so that the order of calls within an instant does not matter.
func (s faultyStore) currentOutage() fault {
	now := time.Now()
	current := outagePeriod{to: now}
	for _, period := range s.outages {
		if period.from.Before(now) && period.to.After(current.to) {
			current = period
		}
	}
	return current.fault
}

// choose picks the fault of a call.
func (s faultyStore) choose(random *rand.Rand, op, key string) fault {
	if s.w.faultsOver {
		return none
	}
	f := none
	if random.Float64() < s.w.faultRate {
		f = s.w.faults[random.IntN(len(s.w.faults))]
	}
	switch current := s.currentOutage(); {
	case current != none:
		return current
	case op == "create" && isSelfTest(key): // The store's self-test creates so many that it would seldom pass.
		return none
	case f == outage:
		length := upTo(random, []time.Duration{time.Second, 30 * time.Second}[random.IntN(2)])
		f = []fault{failBefore, failAfter, landLate}[random.IntN(3)]
		s.outages = append(s.outages, outagePeriod{from: time.Now(), to: time.Now().Add(length), fault: f})
	case f == notFound && (op != "get" || s.missed[key]): // An object that stays missing is damage, not a passing fault.
		return none
	case f == notFound:
		s.missed[key] = true
	}
	return f
}

// call runs an effect, with the world locked, between two delays. The effect is
// told whether its caller will learn that it succeeded.
func (s faultyStore) call(ctx context.Context, op, key string, effect func(acknowledged bool) error) (err error) {
	w := s.w
	w.mu.Lock()
	what := fmt.Sprint(s.name, " ", op, " ", w.alias(key))
	if op == "get" && ctx.Value(checking{}) != nil { // A check reads objects in the order of their random names.
		what = s.name + " get for a check"
	}
	random := w.randomFor(what)
	f := s.choose(random, op, key)
	w.counts[string(f)]++
	w.mu.Unlock()

	before, after := upTo(random, 20*time.Millisecond), upTo(random, 20*time.Millisecond)
	long := upTo(random, []time.Duration{time.Second, w.eraseWithin}[random.IntN(2)])
	switch f {
	case stallBefore:
		before = long
	case stallAfter:
		after = long
	}
	apply := func(acknowledged bool) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		err := effect(acknowledged)
		w.logf("%s %s (ok: %t)", what, f, err == nil)
		return err
	}
	if s.dead() {
		return errInjected
	}
	arrived := s.wait(ctx, before)
	switch {
	case op == "create" && !w.local && (f == landLate || !arrived && random.IntN(2) == 0):
		w.background.Go(func() {
			time.Sleep(long)
			_ = apply(false)
			w.locked(func() { w.late[key] = true })
		})
		return errInjected
	case !arrived && w.local && random.IntN(2) == 0:
		_ = apply(false)
		return errInjected
	case !arrived, f == failBefore, f == landLate:
		return errInjected
	case f == refuse:
		return []error{storage.ErrRefused, storage.ErrFull}[random.IntN(2)]
	case f == notFound:
		return storage.ErrNotFound
	}
	if err = apply(f != failAfter); !s.wait(ctx, after) || f == failAfter {
		return errInjected
	}
	return err
}

func (s faultyStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	var data []byte
	err := s.call(ctx, "get", key, func(bool) (err error) {
		data, err = s.w.read(key, offset, length)
		s.w.observeFetch(s.process, key, offset, len(data))
		return err
	})
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (s faultyStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	w := s.w
	var body bytes.Buffer
	if err := write(&body); err != nil {
		return err
	}
	w.locked(func() {
		w.checkConcealed(body.Bytes())
		if isData(key) {
			w.aliases[key] = fmt.Sprintf("%s-%s-%d-%d", key[:strings.LastIndex(key, "-")], s.name, w.now(), body.Len())
		}
	})
	err := s.call(ctx, "create", key, func(acknowledged bool) error {
		if w.local && !acknowledged && w.randomFor(w.alias(key)).IntN(2) == 0 {
			w.unsynced[key] = body.Bytes() // It was taken back, but not durably.
			return errInjected
		}
		if err := w.put(key, body.Bytes()); err != nil {
			return err
		}
		w.sync(path.Dir(key))
		w.created(s.process, key)
		return nil
	})
	if s.dead() && isData(key) {
		w.locked(func() { w.unfinished++ })
	}
	return err
}

func (s faultyStore) List(ctx context.Context, prefix, after string, limit int) (page []storage.Object, err error) {
	err = s.call(ctx, "list", prefix, func(bool) (err error) {
		s.w.sync(prefix)
		page, err = s.w.store.List(context.Background(), prefix, after, limit)
		return err
	})
	if err != nil {
		return nil, err
	}
	return page, nil
}

func (s faultyStore) Delete(ctx context.Context, keys ...string) error {
	w := s.w
	return s.call(ctx, "delete", fmt.Sprint(len(keys), " keys"), func(acknowledged bool) error {
		for _, key := range keys {
			if !acknowledged && w.randomFor(w.alias(key)).IntN(2) == 0 {
				continue
			}
			if data, err := w.read(key, 0, storage.ToEnd); err == nil && w.local && !acknowledged {
				w.unsynced[key] = data
			}
			w.deleting(s.process, key)
			w.must(w.store.Delete(context.Background(), key))
		}
		return nil
	})
}

func (s faultyStore) Sweep(ctx context.Context) error {
	return s.call(ctx, "sweep", "", func(bool) error {
		s.w.unfinished = 0
		return nil
	})
}

func isSelfTest(key string) bool { return strings.HasPrefix(key, "probe/") }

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
		if w.randomFor(w.alias(key)).IntN(2) == 0 && w.put(key, data) == nil {
			w.created(p, key)
		}
	}
	clear(w.unsynced)
	for _, file := range p.copies() {
		data, err := os.ReadFile(file)
		w.must(errors.Join(err, os.Remove(file)))
		random := w.randomFor(w.aliasOfCopy(file))
		switch cut := random.IntN(len(data) + 1); random.IntN(4) {
		case 0:
			continue
		case 1:
			data, w.spoiled[file] = data[:cut], true
		case 2:
			clear(data[cut:])
			w.spoiled[file] = true
		}
		w.must(os.WriteFile(file, data, 0o600))
	}
}
