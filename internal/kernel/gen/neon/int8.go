package main

import "fmt"

const (
	// stepBytes mirrors the package's int8.go.
	stepBytes = 256
	// rowsWithoutSDOT is how many rows fit the registers when each sum takes two lanes.
	rowsWithoutSDOT = 2
)

// int8Kernel emits a tile kernel. multiply returns the integer sums of so many rows.
//
// NEON multiplies bytes of one signedness, so the kernel takes zeroByte off the inputs. It
// then needs no correction for it, and its sums are those of the other levels.
func int8Kernel(name string, mostRows int, multiply func(rows int) vec) {
	kernel(name, "func(dst *float32, x, weights *byte, rowScales, scales, bias *float32, dstStride, rows, steps, ahead, advance int, accumulate bool)",
		fmt.Sprintf("makes %d outputs of 1 to %d rows, and needs a positive multiple of four steps.\n// It prefetches from ahead bytes past weights, moving on by advance bytes at each step.", panelWidth, mostRows))
	forEachHeight(mostRows, func(rows int) {
		sums := multiply(rows)
		SCVTF(sums, sums)
		scoped(func() {
			rowScales := arg("rowScales")
			for r := range rows {
				scoped(func() { FMUL(rowOf(sums, r), rowOf(sums, r), loadInLanes(rowScales, 4*r)) })
			}
			FMUL(sums, sums, loaded(across, arg("scales"), 0))
		})
		writeTile(sums)
	})
}

// eachFourSteps emits body with a register of signed inputs for each row. A step is a lane.
func eachFourSteps(rows int, body func(x vec, weights gp)) {
	scoped(func() {
		weights, ahead, steps := arg("weights"), arg("ahead"), arg("steps")
		asm("ADD %v, %v", weights, ahead)
		inputs, prefetchNext := rowPointers(arg("x"), steps, rows), prefetcher(ahead)
		countDown(steps, lanes, func() {
			x := nextOfEach(step{count: 1}, inputs)
			// No register is free to keep this constant.
			scoped(func() { EOR(x, x, repeatedByte(1, zeroByte)) })
			body(x, weights)
			for range lanes {
				prefetchNext()
			}
			advance(weights, lanes*stepBytes)
		})
	})
}

func int8TileSDOT() {
	int8Kernel("int8TileSDOT", tileRows, func(rows int) vec {
		sums := zeros(rows * across)
		eachFourSteps(rows, func(x vec, weights gp) {
			for k := range lanes {
				addProducts(SDOTLane, sums, x, k, weights, k*stepBytes)
			}
		})
		return sums
	})
}

// int8Tile is for processors without SDOT. It adds the products of four steps in 16 bits,
// which hold them: 4 × 128 × 63 < 2¹⁵. Widening those leaves two lanes for each output.
func int8Tile() {
	int8Kernel("int8Tile", rowsWithoutSDOT, func(rows int) vec {
		pairs := zeros(2 * rows * across)
		eachFourSteps(rows, func(x vec, weights gp) {
			// Each step's inputs fill a register. The last step's take the place of x.
			var inputs [lanes]vec
			for k := range inputs {
				inputs[k] = x
				if k < lanes-1 {
					inputs[k] = newVec(rows)
				}
				DUP(inputs[k], x, k)
			}
			for column := range across {
				scoped(func() { addFourOutputs(pairs, inputs, weights, column) })
			}
		})
		sums := pairs.part(0, rows*across)
		for i := range sums.count {
			ADDP(sums.at(i), pairs.at(2*i), pairs.at(2*i+1))
		}
		return sums
	})
}

// addFourOutputs does four steps for the outputs whose weights are one register of a line.
func addFourOutputs(pairs vec, inputs [lanes]vec, weights gp, column int) {
	rows := inputs[0].count
	lower, upper := newVec(rows), newVec(rows)
	for k, x := range inputs {
		w := loaded(1, weights, k*stepBytes+column*vecBytes)
		if k == 0 {
			SMULLFrom8(lower, w, x)
			SMULL2From8(upper, w, x)
		} else {
			SMLALFrom8(lower, w, x)
			SMLAL2From8(upper, w, x)
		}
	}
	for r := range rows {
		SADALPFrom16(pairs.at(2*(r*across+column)), lower.at(r))
		SADALPFrom16(pairs.at(2*(r*across+column)+1), upper.at(r))
	}
}
