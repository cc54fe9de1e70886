package main

// A step is one turn of a pass over arrays of 32-bit values.
type step struct {
	count int // registers of each array
	// single says that the step takes one value, in the first lane, and has zeros in the others.
	single bool
}

// pass emits body for n values: unroll registers at a time, then one register at a time, and
// then one value at a time. The order of its steps depends on n alone, never on an address.
func pass(n gp, unroll int, body func(step)) {
	steps := []step{{count: unroll}, {count: 1}, {count: 1, single: true}}
	if unroll == 1 {
		steps = steps[1:]
	}
	scoped(func() {
		left := copyOf(n)
		for _, s := range steps {
			loop, done := newLabel("loop"), newLabel("done")
			asm("SUBS $%d, %v", s.values(), left)
			asm("BLT %s", done)
			place(loop)
			scoped(func() { body(s) })
			asm("SUBS $%d, %v", s.values(), left)
			asm("BGE %s", loop)
			place(done)
			if !s.single {
				asm("ADD $%d, %v", s.values(), left)
			}
		}
	})
}

func (s step) values() int {
	if s.single {
		return 1
	}
	return s.count * lanes
}

// load returns the step's values in new registers, and moves p past them.
func (s step) load(p gp) vec {
	if !s.single {
		return loadNext(s.count, p)
	}
	v := newVec(1)
	asm("FMOVS.P 4(%v), %s", p, v.scalar())
	return v
}

// store writes the step's values, and moves p past them.
func (s step) store(v vec, p gp) {
	if s.single {
		asm("FMOVS.P %s, 4(%v)", v.scalar(), p)
	} else {
		storeNext(v, p)
	}
}

// of returns as many of v's registers as the step has.
func (s step) of(v vec) vec { return v.part(0, s.count) }
