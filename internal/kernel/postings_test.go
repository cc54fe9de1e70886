package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"searchd/internal/testkit/floattest"
)

// noise returns random bytes at a random alignment, with just the slack that a kernel may use.
func noise(r *rand.Rand, size int) []byte {
	b := make([]byte, 64+size+Slack)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b[r.IntN(64):][:size+Slack]
}

func same[T comparable](t *testing.T, got, want []T, what ...any) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%v:\ngot  %v\nwant %v", what, got, want)
	}
}

func TestUnpackingEqualsItsTwinAtEveryLengthAndWidth(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		lengths := make([]float32, 5000)
		for i := range lengths {
			lengths[i] = float32(r.IntN(400))
		}
		for n := 1; n <= BlockSize; n++ {
			for width := range uint(MaxWidth + 1) {
				var got, want Rows
				src, first := noise(r, 3*n*3), r.Uint32N(100)
				GapRows(&got, src, n, width, first)
				gapRowsPortable(&want, src, n, width, first)
				want.fill(n)
				same(t, got[:BlockSize], want[:BlockSize], "GapRows", n, width)

				fields := []Field{{0, uint32(width), 4}, {uint32(3 * n), r.Uint32N(3), r.Float32()}, {uint32(6 * n), r.Uint32N(5), 1}}[:1+r.IntN(3)]
				p := BM25{Weight: r.Float32() * (1 << 29), Base: 0.3, Slope: r.Float32() / 50}
				var scores, wantScores [BlockSize]int32
				ScoreBlock(scores[:], &got, n, src, fields, lengths, p)
				scoreBlockPortable(wantScores[:], &got, n, src, fields, lengths, p)
				same(t, scores[:n], wantScores[:n], "ScoreBlock", n, fields)

				SumFrequencies(&got, n, src, fields)
				sumFrequenciesPortable(&want, n, src, fields)
				same(t, got[:n], want[:n], "SumFrequencies", n, fields)
			}
		}
	})
}

func TestBitsetsAndLookUpsEqualTheirTwins(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		for i := range 4000 {
			var rows, want, pairs Rows
			size := 1 + i%100
			src := noise(r, size)
			for range r.IntN(4) {
				for j, b := range noise(r, size)[:size] {
					src[j] &= b
				}
			}
			n, wantN := BitsetRows(&rows, src, size, 9), bitsetRowsPortable(&want, src, size, 9)
			if wantN > BlockSize && n > BlockSize {
				continue
			}
			same(t, rows[:n], want[:wantN], "BitsetRows", size)

			var wanted []uint32
			for row := range uint32(size*8 + 20) {
				if rank, _ := slices.BinarySearch(rows[:n], row); rows.Rank(row) != rank {
					t.Fatalf("the rank of %d in %v is %d", row, rows[:n], rows.Rank(row))
				}
				if r.IntN(1+i%7) == 0 {
					wanted = append(wanted, row)
				}
			}
			last := rows[max(n-1, 0)] % NoRow
			seen, found := Match(&pairs, &rows, wanted, last)
			wantSeen, wantFound := matchPortable(&want, &rows, wanted, last)
			same(t, append(pairs[:found], uint32(seen)), append(want[:wantFound], uint32(wantSeen)), "Match")
		}
	})
}

func TestCompactionEqualsItsTwin(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(0, func(n, offset int) {
			rows, scores := make([]uint32, offset+n+Slack)[offset:], make([]int32, offset+n+Slack)[offset:]
			for i := range rows {
				rows[i], scores[i] = r.Uint32(), r.Int32N(200)-100
			}
			least, sums := r.Int32N(204)-102, slices.Clone(scores[:n/64*64])
			wantRows, wantScores, wantSums := slices.Clone(rows), slices.Clone(scores), slices.Clone(sums)
			got, want := Keep(rows, scores, n, least), keepPortable(wantRows, wantScores, n, least)
			same(t, rows[:got], wantRows[:want], "Keep", n)
			same(t, scores[:got], wantScores[:want], "Keep", n)
			got, want = Drain(rows, scores, sums, 77, least), drainPortable(wantRows, wantScores, wantSums, 77, least)
			same(t, rows[:got], wantRows[:want], "Drain", n)
			same(t, append(scores[:got], sums...), append(wantScores[:want], wantSums...), "Drain", n)
		})
	})
}

func TestLeastMixEqualsItsTwin(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		floattest.EveryLengthAndOffset(1, func(n, offset int) {
			x, _ := floattest.Shifted(t, floattest.Random(r, n), offset)
			y, z, mix := floattest.Random(r, n), floattest.Random(r, n), (*[3]float32)(floattest.Random(r, 3))
			if got, want := LeastMix(x, y, z, mix), leastMixPortable(x, y, z, mix); !(math.Abs(float64(got-want)) < 1e-6) {
				t.Fatalf("%d values give %v, want %v", n, got, want)
			}
		})
	})
}

func TestInSetEqualsALookAtEachRowOfEveryRange(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		r := floattest.Seeded()
		var rows Rows
		for from := range BlockSize + 1 {
			set := make([]uint64, 1+r.IntN(20))
			for i := range set {
				set[i] = r.Uint64()
			}
			for i := range rows {
				rows[i] = []uint32{r.Uint32N(1300), r.Uint32N(1300), r.Uint32()}[r.IntN(3)]
			}
			for to := from; to <= BlockSize; to++ {
				var want Places
				flip := r.IntN(2) == 0
				for i, row := range rows[from:to] {
					if row = min(row, uint32(64*len(set)-1)); (set[row/64]>>(row%64)&1 != 0) != flip {
						want[i/64] |= 1 << (i % 64)
					}
				}
				got := InSet(&rows, from, to, set, flip)
				same(t, got[:], want[:], "InSet", from, to, flip)
			}
		}
	})
}
