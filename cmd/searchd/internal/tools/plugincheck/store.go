package plugincheck

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"searchd/core/storage"
)

// A storeCheck writes only under a prefix of its own, and remembers what to delete.
type storeCheck struct {
	ctx   context.Context
	store storage.Store
	mu    sync.Mutex
	keys  []string
}

func (c *checker) checkStore() {
	prefix := "plugin-check-" + strings.ToLower(rand.Text())
	store, err := c.used.Store(c.Name, prefix)
	if err != nil {
		c.reportResult("conformance", "", err)
		return
	}
	t := &storeCheck{ctx: c.ctx, store: store}
	if !c.reportResult("conformance", "it creates, reads ranges and lists in order, under "+prefix, t.basics()) {
		// A store that does not work would only repeat its error.
		_ = t.clear()
		return
	}
	c.reportResult("create-only", "one of several writers wins, and a failed write leaves nothing", t.createOnly())
	other, err := c.fresh.Store(c.Name, prefix)
	if err == nil {
		err = (&storeCheck{ctx: c.ctx, store: other}).expect("a/1", 0, storage.ToEnd, digits)
	}
	c.reportResult("durability", "a new instance reads what was written", err)
	c.reportResult("odd input", "an empty object, every byte value, and keys with signs", t.oddObjects())
	large, n := strings.Repeat(digits, 400_000), 0
	c.measure(func() error {
		n++
		return t.roundTrip(fmt.Sprint("large/", n), large)
	}, func(seconds float64) string {
		return fmt.Sprintf("%.1f MB/s to write 4 MB and read it back", float64(len(large))/1e6/seconds)
	})
	c.reportResult("deletion", "nothing is left", t.clear())
}

const digits = "0123456789"

func (t *storeCheck) create(key, body string, then error) error {
	t.mu.Lock()
	t.keys = append(t.keys, key)
	t.mu.Unlock()
	return t.store.Create(t.ctx, key, func(w io.Writer) error {
		_, err := io.WriteString(w, body)
		return cmp.Or(err, then)
	})
}

func (t *storeCheck) expect(key string, offset, length int64, want string) error {
	body, err := t.store.Get(t.ctx, key, offset, length)
	if err != nil {
		return err
	}
	got, err := io.ReadAll(body)
	err = cmp.Or(err, body.Close())
	if err == nil && string(got) != want {
		err = fmt.Errorf("reading %s from byte %d gave %.20q, and not %.20q", key, offset, got, want)
	}
	return err
}

func (t *storeCheck) expectMissing(key string) error {
	if err := t.expect(key, 0, storage.ToEnd, ""); !errors.Is(err, storage.ErrNotFound) {
		return errors.Join(fmt.Errorf("%s must be reported as not found", key), err)
	}
	return nil
}

func (t *storeCheck) expectList(prefix, after string, limit int, want ...storage.Object) error {
	got, err := t.store.List(t.ctx, prefix, after, limit)
	if err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("listing %d keys of %q after %q gave %v, and not %v", limit, prefix, after, got, want)
	}
	return err
}

func (t *storeCheck) roundTrip(key, body string) error {
	return cmp.Or(t.create(key, body, nil), t.expect(key, 0, storage.ToEnd, body))
}

func (t *storeCheck) basics() error {
	if err := t.roundTrip("a/3", "c"); err != nil {
		return err
	}
	return cmp.Or(
		t.roundTrip("a/1", digits), t.roundTrip("a/2", "bb"), t.roundTrip("b/1", "d"),
		t.expect("a/1", 2, 3, "234"), t.expect("a/1", 8, 5, "89"), t.expectMissing("a/4"),
		t.expectList("a/", "", 2, storage.Object{Key: "a/1", Size: 10}, storage.Object{Key: "a/2", Size: 2}),
		t.expectList("a/", "a/2", 5, storage.Object{Key: "a/3", Size: 1}),
		t.store.Sweep(t.ctx),
	)
}

func (t *storeCheck) createOnly() error {
	errs := make([]error, 4)
	var writers sync.WaitGroup
	for i := range errs {
		writers.Go(func() { errs[i] = t.create("race", digits[i:], nil) })
	}
	writers.Wait()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if winner < 0 || i != winner && !errors.Is(err, storage.ErrExists) {
			return fmt.Errorf("of racing creates one must succeed and the rest find that the key exists, but they gave %v", errs)
		}
	}
	if t.create("failed", digits, errors.New("the writer gave up")) == nil {
		return errors.New("a create succeeded though its writer failed")
	}
	return cmp.Or(t.expect("race", 0, storage.ToEnd, digits[winner:]), t.expectMissing("failed"))
}

func (t *storeCheck) oddObjects() error {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	return cmp.Or(t.roundTrip("empty", ""), t.roundTrip("bytes", string(every)), t.roundTrip("x/y/z/A b%2F+&=#?", digits))
}

// clear deletes all that was written, even after an interruption.
func (t *storeCheck) clear() error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), time.Minute)
	defer cancel()
	t.ctx = ctx
	return cmp.Or(t.store.Delete(ctx, slices.Compact(slices.Clone(t.keys))...), t.expectMissing(t.keys[0]), t.expectList("", "", 1))
}
