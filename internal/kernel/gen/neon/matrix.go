package main

import "fmt"

// These mirror the package's matrix.go.
const (
	panelWidth = 16
	tileRows   = 6
)

// across is the number of registers in a row of a panel.
const across = panelWidth / lanes

func rowOf(sums vec, r int) vec { return sums.part(r*across, across) }

// rowPointers returns registers that point to count rows, which start stride values of 32 bits apart.
func rowPointers(first, stride gp, count int) []gp {
	rows := []gp{first}
	for r := range count - 1 {
		rows = append(rows, pastValues(rows[r], stride))
	}
	return rows
}

// nextOfEach loads one register from each row.
func nextOfEach(s step, rows []gp) vec {
	x := s.load(rows[0])
	for _, row := range rows[1:] {
		x.count += s.load(row).count // New registers follow one another.
	}
	return x
}

// forEachHeight emits a body for every number of rows up to most, and runs the one that the
// argument rows asks for. A body returns.
func forEachHeight(most int, body func(rows int)) {
	height := arg("rows")
	for rows := most; rows > 1; rows-- {
		fewer := newLabel("fewer")
		asm("CMP $%d, %v", rows, height)
		asm("BNE %s", fewer)
		scoped(func() { body(rows) })
		place(fewer)
	}
	body(1)
}

// addProducts multiplies a line of weights by one lane of each row's register in x. Six rows
// leave only two registers for weights, so it takes half a line at a time.
func addProducts(multiplyAdd func(d, n, m vec, lane int), sums, x vec, lane int, weights gp, offset int) {
	for half := range 2 {
		scoped(func() {
			w := loaded(2, weights, offset+half*cacheLine/2)
			for r := range x.count {
				multiplyAdd(rowOf(sums, r).part(2*half, 2), w, x.at(r), lane)
			}
		})
	}
}

// prefetcher returns a function that emits a prefetch at ahead, and moves that on by the argument advance.
func prefetcher(ahead gp) func() {
	by := arg("advance")
	return func() {
		prefetchFar(ahead)
		asm("ADD %v, %v", by, ahead)
	}
}

func tile() {
	kernel("tile", "func(dst, x, weights, bias *float32, dstStride, xStride, rows, depth int, ahead *float32, advance int, accumulate bool)",
		fmt.Sprintf("makes one panel of 1 to %d rows.\n// It prefetches from ahead, moving on by advance bytes for each unit of depth.", tileRows))
	weights, prefetchNext := arg("weights"), prefetcher(arg("ahead"))
	forEachHeight(tileRows, func(rows int) {
		sums := zeros(rows * across)
		scoped(func() {
			inputs := rowPointers(arg("x"), arg("xStride"), rows)
			pass(arg("depth"), 1, func(s step) {
				x := nextOfEach(s, inputs)
				for k := range s.values() {
					addProducts(FMLALane, sums, x, k, weights, k*cacheLine)
					prefetchNext()
				}
				advance(weights, s.values()*cacheLine)
			})
		})
		writeTile(sums)
	})
}

// writeTile adds the bias to sums, stores them in dst or adds them to it, and returns.
func writeTile(sums vec) {
	scoped(func() { FADD(sums, sums, loaded(across, arg("bias"), 0)) })
	rows, write := rowPointers(arg("dst"), arg("dstStride"), sums.count/across), newLabel("write")
	asm("CBZ %v, %s", arg("accumulate"), write)
	for r, dst := range rows {
		scoped(func() { FADD(rowOf(sums, r), rowOf(sums, r), loaded(across, dst, 0)) })
	}
	place(write)
	for r, dst := range rows {
		store(rowOf(sums, r), dst, 0)
	}
	ret()
}
