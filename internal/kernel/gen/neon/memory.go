package main

import (
	"fmt"
	"strings"
)

// load fills v from offset bytes past p.
func load(v vec, p gp, offset int) {
	for i := 0; i < v.count; i += 2 {
		if at := offset + i*vecBytes; i+1 < v.count {
			asm("FLDPQ %d(%v), (%s, %s)", at, p, v.at(i).scalar(), v.at(i+1).scalar())
		} else {
			asm("FMOVQ %d(%v), %s", at, p, v.at(i).scalar())
		}
	}
}

func store(v vec, p gp, offset int) {
	for i := 0; i < v.count; i += 2 {
		if at := offset + i*vecBytes; i+1 < v.count {
			asm("FSTPQ (%s, %s), %d(%v)", v.at(i).scalar(), v.at(i+1).scalar(), at, p)
		} else {
			asm("FMOVQ %s, %d(%v)", v.at(i).scalar(), at, p)
		}
	}
}

// loaded is load into count new registers.
func loaded(count int, p gp, offset int) vec {
	v := newVec(count)
	load(v, p, offset)
	return v
}

// loadNext fills up to four new registers from p, and moves p past them.
func loadNext(count int, p gp) vec {
	v := newVec(count)
	asm("VLD1.P %d(%v), %s", count*vecBytes, p, v.list())
	return v
}

// storeNext stores up to four registers at p, and moves p past them.
func storeNext(v vec, p gp) { asm("VST1.P %s, %d(%v)", v.list(), v.count*vecBytes, p) }

func (v vec) list() string {
	var names []string
	for i := range v.count {
		names = append(names, fmt.Sprint(v.at(i), ".B16"))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// loadInLanes copies the 32 bits at offset bytes past p to every lane of a new register.
func loadInLanes(p gp, offset int) vec {
	v := newVec(1)
	asm("FMOVS %d(%v), %s", offset, p, v.scalar())
	DUP(v, v, 0)
	return v
}

// gather replaces each lane of v, an index, by that 32-bit element of array. NEON has no
// instruction for it.
func gather(v vec, array gp) {
	for i := range v.count {
		scoped(func() {
			var indexes [lanes]gp
			for lane := range indexes {
				indexes[lane] = laneOf(v.at(i), lane)
			}
			asm("FMOVS (%v)(%v<<2), %s", array, indexes[0], v.at(i).scalar())
			for lane := 1; lane < lanes; lane++ {
				asm("ADD %v<<2, %v, %[1]v", indexes[lane], array)
				asm("VLD1 (%v), %v.S[%d]", indexes[lane], v.at(i), lane)
			}
		})
	}
}

func advance(p gp, bytes int) { asm("ADD $%d, %v", bytes, p) }

// pastValues returns a new register that points n values of 32 bits past p.
func pastValues(p, n gp) gp {
	r := newGP()
	asm("ADD %v<<2, %v, %v", n, p, r)
	return r
}

// prefetchNear asks for a line in the L1 cache, and prefetchFar in the L2.
func prefetchNear(p gp, offset int) { asm("PRFM %d(%v), PLDL1KEEP", offset, p) }
func prefetchFar(p gp)              { asm("PRFM (%v), PLDL2KEEP", p) }
