package segment

import (
	"bytes"
	"slices"
)

// An Ordering is another order of values than that of their bytes.
type Ordering struct {
	// Name tells it from every other.
	Name string
	// Key appends bytes that sort as a scalar is to, or nothing if that is to count as no value.
	// Several goroutines may call it at once.
	Key func(dst []byte, value any) []byte
}

// Reordered is Column, with codes that follow an Ordering. Values with one key share a code.
func (s *Segment) Reordered(subject string, by Ordering, hold Hold) (*Column, error) {
	return Cached(s.CacheFor(subject), CacheKey{by.Name, subject}, func() (*Column, int, error) {
		plain, err := s.Column(subject, hold)
		if err != nil {
			return nil, 0, err
		}
		r := recoding{plain: plain, by: by, hold: hold, codes: make([]uint32, plain.Codes+1)}
		if err := r.run(); err != nil {
			return nil, 0, err
		}
		c := r.column()
		return c, c.size() + 4*c.Codes, nil
	})
}

// A recoding gives the codes of a plain column their places in an Ordering.
type recoding struct {
	plain *Column
	by    Ordering
	hold  Hold
	// codes has the new code of each plain one, and holders a plain code for each new one.
	codes, holders []uint32
}

// keyStart is how much of every key is in memory at once. A collation key is five times as
// long as its text, so whole keys are made only for the values that begin alike.
const keyStart = 32

func (r *recoding) run() error {
	starts, hasKey := make([][keyStart]byte, r.plain.Codes), make([]bool, r.plain.Codes)
	var key []byte
	for i := range starts {
		if i%holdEvery == holdEvery-1 {
			if err := r.hold(holdEvery * 2 * keyStart); err != nil {
				return err
			}
		}
		key = r.by.Key(key[:0], r.plain.Value(uint32(i+1)))
		copy(starts[i][:], key)
		hasKey[i] = len(key) > 0
	}
	sorted := order(len(starts), func(i uint32) []byte { return starts[i][:] })
	sorted = slices.DeleteFunc(sorted, func(i uint32) bool { return !hasKey[i] })
	for from, to := 0, 0; from < len(sorted); from = to {
		for to < len(sorted) && starts[sorted[to]] == starts[sorted[from]] {
			to++
		}
		if err := r.number(sorted[from:to]); err != nil {
			return err
		}
	}
	return nil
}

// number gives the next codes to some values whose keys begin alike. Each is its plain code less 1.
func (r *recoding) number(alike []uint32) error {
	if len(alike) == 1 {
		r.holders = append(r.holders, alike[0]+1)
		r.codes[alike[0]+1] = uint32(len(r.holders))
		return nil
	}
	keys := make([][]byte, len(alike))
	for i, value := range alike {
		keys[i] = r.by.Key(nil, r.plain.Value(value+1))
		// A short run is soon let go again, and so is not charged for.
		if err := r.hold(min(i/holdEvery, 1) * len(keys[i])); err != nil {
			return err
		}
	}
	var last []byte
	for _, i := range order(len(keys), func(i uint32) []byte { return keys[i] }) {
		if !bytes.Equal(keys[i], last) {
			r.holders, last = append(r.holders, alike[i]+1), keys[i]
		}
		r.codes[alike[i]+1] = uint32(len(r.holders))
	}
	return nil
}

func (r *recoding) column() *Column {
	plain, by, holders := r.plain, r.by, r.holders
	c := newColumn(len(plain.Least), len(holders), func(code uint32) []byte { return by.Key(nil, plain.Value(holders[code-1])) })
	if c.BySection = plain.BySection; plain.HasSeveral() {
		c.Greatest = make([]uint32, len(c.Least))
	}
	for owner := range uint32(len(c.Least)) {
		var least, greatest uint32
		for _, old := range plain.All(owner) {
			code := r.codes[old]
			least, greatest = min(least-1, code-1)+1, max(greatest, code) // Less 1, none is the greatest.
		}
		c.Least[owner], c.Greatest[owner] = least, greatest
	}
	return c
}
