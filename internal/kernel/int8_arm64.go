package kernel

// rowsWithoutSDOT is the most rows that int8TileNEON takes.
const rowsWithoutSDOT = 2

func (t *int8Tile) multiply() {
	if Active() == Portable {
		t.multiplyPortable()
		return
	}
	// The last elements that a kernel touches: a mistake panics here instead.
	rows, depth := len(t.rows), t.steps*stepDepth
	_, _, _ = t.dst.data[(rows-1)*t.dst.stride+tileWidth-1], t.x[rows*depth-1], t.weights[t.steps*stepBytes-1]
	_, _ = t.scales[tileWidth-1], t.bias[tileWidth-1]

	advance, sdot := t.share*panelWidth/tileWidth/t.steps, withByteDot.Load()
	for o := 0; o < tileWidth; o += panelWidth {
		weights, scales, bias := &t.weights[o*stepDepth], &t.scales[o], &t.bias[o]
		ahead := t.ahead + t.share*o/tileWidth - o*stepDepth
		if sdot {
			int8TileSDOTNEON(&t.dst.data[o], &t.x[0], weights, &t.rows[0], scales, bias, t.dst.stride, rows, t.steps, ahead, advance, t.accumulate)
			continue
		}
		for r := 0; r < rows; r += rowsWithoutSDOT {
			dst, height := &t.dst.data[r*t.dst.stride+o], min(rowsWithoutSDOT, rows-r)
			int8TileNEON(dst, &t.x[r*depth], weights, &t.rows[r], scales, bias, t.dst.stride, height, t.steps, ahead, advance, t.accumulate)
		}
	}
}

func spread(dst, x []float32) (largest float32) {
	if Active() == Portable {
		return spreadPortable(dst, x)
	}
	return spreadNEON(dst, x[:len(dst)])
}

func toBytes(dst []byte, x []float32, factor float32) {
	if Active() == Portable {
		toBytesPortable(dst, x, factor)
		return
	}
	toBytesNEON(dst[:len(x)], x, factor)
}
