package ivf

import (
	"math"
	"slices"

	"searchd/internal/kernel"
	"searchd/simd"
)

// An assigner finds the places of one block of vectors at a time. A vector's
// closeness to a centroid is (1 − their squared distance) / 2.
type assigner struct {
	vectors, chosen, products []float32
	dimensions                int
	// These have an entry for each vector.
	best, along, squares []float32
	groups               []groupBatch
}

// A groupBatch is the vectors that are compared with one group's centroids.
type groupBatch struct {
	vectors   []int
	closeness []float32
}

func (a *assigner) load(rows []uint32, vector func(uint32) []float32) {
	a.vectors, a.best = a.vectors[:0], a.best[:0]
	for i, row := range rows {
		if i+2 < len(rows) {
			kernel.Prefetch(vector(rows[i+2]))
		}
		a.vectors, a.best = append(a.vectors, vector(row)...), append(a.best, -math.MaxFloat32)
	}
	a.dimensions = len(a.vectors) / len(rows)
}

func (a *assigner) vector(i int) []float32 { return a.vectors[i*a.dimensions:][:a.dimensions] }

func (a *assigner) choose(vectors []int) []float32 {
	a.chosen = a.chosen[:0]
	for _, i := range vectors {
		a.chosen = append(a.chosen, a.vector(i)...)
	}
	return a.chosen
}

// route sends each vector to its nearest groups.
func (a *assigner) route(centres *codebook, groups, nearestGroups int) {
	for len(a.groups) < groups {
		a.groups = append(a.groups, groupBatch{})
	}
	for g := range groups {
		a.groups[g].vectors = a.groups[g].vectors[:0]
	}
	if groups == 1 {
		for i := range a.best {
			a.groups[0].vectors = append(a.groups[0].vectors, i)
		}
		return
	}
	a.products = centres.multiply(a.products, a.vectors, len(a.best), centres.bias)
	for i := range a.best {
		for range nearestGroups {
			closeness := centres.row(a.products, i)
			g, _ := highest(closeness)
			a.groups[g].vectors, closeness[g] = append(a.groups[g].vectors, i), -math.MaxFloat32
		}
	}
}

func (a *assigner) findHomes(places []Place, codebooks []codebook) {
	for g := range codebooks {
		b, v := &codebooks[g], &a.groups[g]
		v.closeness = b.multiply(v.closeness, a.choose(v.vectors), len(v.vectors), b.bias)
		for j, i := range v.vectors {
			if at, closeness := highest(b.row(v.closeness, j)); closeness > a.best[i] {
				places[i], a.best[i] = Place{uint32(b.first + at), NoList}, closeness
			}
		}
	}
}

// findSeconds follows findHomes. A query misses a vector's home list when it lies
// along the vector's residual r from that centroid. So a second centroid gets a
// penalty for the component of its own residual that lies along r.
func (a *assigner) findSeconds(places []Place, codebooks []codebook, centroids []float32) {
	a.along, a.squares = a.along[:0], a.squares[:0]
	for i, p := range places {
		r, home := a.vector(i), centroids[int(p.Home)*a.dimensions:][:a.dimensions]
		for d, x := range home {
			r[d] -= x
		}
		square := simd.Dot(r, r)
		a.along, a.squares, a.best[i] = append(a.along, square+simd.Dot(r, home)), append(a.squares, square), -math.MaxFloat32
	}
	for g := range codebooks {
		b, v := &codebooks[g], &a.groups[g]
		a.products = b.multiply(a.products, a.choose(v.vectors), len(v.vectors), nil)
		for j, i := range v.vectors {
			closeness, along, penalty, best := b.row(v.closeness, j), a.along[i], 0.5/(a.squares[i]+1e-9), a.best[i]
			for at, product := range b.row(a.products, j) {
				if score := closeness[at] - penalty*(along-product)*(along-product); score > best && uint32(b.first+at) != places[i].Home {
					places[i].Second, best = uint32(b.first+at), score
				}
			}
			a.best[i] = best
		}
	}
}

func highest(scores []float32) (at int, best float32) {
	best = scores[0]
	for i, score := range scores {
		if score > best {
			at, best = i, score
		}
	}
	return at, best
}

// A codebook is some centroids, laid out for their products with many vectors.
type codebook struct {
	matrix *kernel.Matrix
	// bias turns a product into a closeness.
	bias []float32
	// The matrix has whole panels, which are the fastest, so count may be less than len(bias).
	first, count int
}

func newCodebook(centroids []float32, from, to, dimensions int) codebook {
	const panel = 16
	bias := make([]float32, (to-from+panel-1)/panel*panel)
	padded := make([]float32, len(bias)*dimensions)
	copy(padded, centroids[from*dimensions:to*dimensions])
	for i := range bias {
		c := padded[i*dimensions:][:dimensions]
		bias[i] = -simd.Dot(c, c) / 2
	}
	return codebook{kernel.Pack(padded, len(bias), dimensions), bias, from, to - from}
}

// multiply returns the products of n vectors, in dst if it has room.
func (b *codebook) multiply(dst, vectors []float32, n int, bias []float32) []float32 {
	dst = slices.Grow(dst[:0], n*len(b.bias))[:n*len(b.bias)]
	kernel.MatMul(dst, vectors, n, b.matrix, bias, kernel.None)
	return dst
}

// row returns one vector's products.
func (b *codebook) row(products []float32, i int) []float32 {
	return products[i*len(b.bias):][:b.count]
}
