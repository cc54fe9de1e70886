package ivf

import (
	"math"
	"math/rand/v2"
	"slices"

	"searchd/simd"
)

// Clustering is k-means on a sample, in two levels: the centroids form groups,
// and a vector is compared only with those of the groups nearest to it.
var (
	groupLists = 64
	// The rows sampled for each centroid.
	groupSample, listSample = 128, 48
	// The groups that a vector is compared with, in each round and in the end.
	groupRounds = []int{1, 1, 1, 1, 1, 1}
	listRounds  = []int{1, 1, 2, 2, 3}
	finalReach  = 4
	// blockValues bounds the vectors that one task assigns, to fit the L2 cache.
	blockValues = 160 << 10
)

// A book is some centroids, laid out so that one product gives their closeness.
type book struct {
	matrix *simd.Matrix
	bias   []float32
	first  int
}

func newBook(centroids []float32, from, to, dimensions int) book {
	// Whole panels are the fastest, so centroids that never win fill the last.
	const panel = 16
	n := (to - from + panel - 1) / panel * panel
	padded := make([]float32, n*dimensions)
	copy(padded, centroids[from*dimensions:to*dimensions])
	bias := slices.Repeat([]float32{-math.MaxFloat32}, n)
	for i := range to - from {
		c := padded[i*dimensions:][:dimensions]
		bias[i] = -simd.Dot(c, c) / 2
	}
	return book{simd.Pack(padded, n, dimensions), bias[: to-from : n], from}
}

// A tree is centroids in groups. Group g has those from starts[g] to starts[g+1].
type tree struct {
	groups    book // not used if there is one group
	starts    []int
	centroids []float32
}

// cluster splits rows into about n lists of near vectors.
func (b *builder) cluster(rows []uint32, n int) [][]uint32 {
	random := rand.New(rand.NewPCG(uint64(len(rows)), 0))
	sample := slices.Clone(rows)
	random.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	sample = sample[:min(len(sample), n*listSample)]

	groups := (n + groupLists - 1) / groupLists
	top := &tree{starts: []int{0}}
	b.seed(top, sample[:groups])
	b.refine(top, sample[:min(len(sample), groups*groupSample)], groupRounds)

	t, centres := &tree{starts: []int{0}}, []float32(nil)
	for g, members := range b.assign(top, sample, 1) {
		if len(members) > 0 {
			b.seed(t, members[:max(1, len(members)*n/len(sample))])
			centres = append(centres, top.centroids[g*b.Dimensions:][:b.Dimensions]...)
		}
	}
	t.groups = newBook(centres, 0, len(t.starts)-1, b.Dimensions)
	b.refine(t, sample, listRounds)
	return b.assign(t, rows, finalReach)
}

// seed adds a group whose centroids are the rows.
func (b *builder) seed(t *tree, rows []uint32) {
	for _, row := range rows {
		t.centroids = append(t.centroids, b.At(row)...)
	}
	t.starts = append(t.starts, len(t.centroids)/b.Dimensions)
}

// refine moves each centroid to the mean of its rows, which are in random order.
func (b *builder) refine(t *tree, rows []uint32, reaches []int) {
	for round, reach := range reaches {
		lists := b.assign(t, rows, reach)
		if round < len(reaches)-1 {
			for g := range len(t.starts) - 1 {
				balance(lists[t.starts[g]:t.starts[g+1]])
			}
		}
		b.each(len(lists), func(_ *worker, i int) { average(t.centroids[i*b.Dimensions:][:b.Dimensions], lists[i], b.At) })
	}
}

// balance gives up the shortest lists to halve those that are far longer.
func balance(lists [][]uint32) {
	const ratio = 12
	for range lists {
		short, long := &lists[0], &lists[0]
		for i := range lists {
			if len(lists[i]) < len(*short) {
				short = &lists[i]
			} else if len(lists[i]) > len(*long) {
				long = &lists[i]
			}
		}
		if len(*long) < ratio*(len(*short)+1) {
			return
		}
		*short, *long = (*long)[:len(*long)/2], (*long)[len(*long)/2:]
	}
}

// assign returns the rows that are nearest to each centroid.
func (b *builder) assign(t *tree, rows []uint32, reach int) [][]uint32 {
	books := make([]book, len(t.starts)-1)
	b.each(len(books), func(_ *worker, g int) { books[g] = newBook(t.centroids, t.starts[g], t.starts[g+1], b.Dimensions) })
	owners, block := make([]uint32, len(rows)), min(max(blockValues/b.Dimensions, 128), 1024)
	b.each((len(rows)+block-1)/block, func(w *worker, i int) {
		from, to := i*block, min((i+1)*block, len(rows))
		w.load(rows[from:to], b.At)
		w.assign(owners[from:to], &t.groups, books, min(reach, len(books)))
	})
	return gather(rows, owners, t.starts[len(books)])
}

// An assigner finds the nearest centroids of one block of vectors at a time.
type assigner struct {
	vectors, chosen, scores, best []float32
	// visitors has, for each group, the vectors to compare with its centroids.
	visitors [][]int
}

func (a *assigner) load(rows []uint32, vector func(uint32) []float32) {
	a.vectors, a.best = a.vectors[:0], a.best[:0]
	for i, row := range rows {
		if i+2 < len(rows) {
			simd.Prefetch(vector(rows[i+2]))
		}
		a.vectors, a.best = append(a.vectors, vector(row)...), append(a.best, -math.MaxFloat32)
	}
}

// score returns each vector's closeness to the book's centroids, stride apart.
func (a *assigner) score(vectors []float32, n int, b *book) (scores []float32, stride int) {
	stride = cap(b.bias)
	a.scores = slices.Grow(a.scores[:0], n*stride)[:n*stride]
	simd.MatMul(a.scores, vectors, n, b.matrix, b.bias[:stride], simd.None)
	return a.scores, stride
}

func (a *assigner) assign(owners []uint32, groups *book, books []book, reach int) {
	a.route(len(owners), groups, len(books), reach)
	dimensions := len(a.vectors) / len(owners)
	for g := range books {
		a.chosen = a.chosen[:0]
		for _, i := range a.visitors[g] {
			a.chosen = append(a.chosen, a.vectors[i*dimensions:][:dimensions]...)
		}
		scores, stride := a.score(a.chosen, len(a.visitors[g]), &books[g])
		for j, i := range a.visitors[g] {
			if at, score := highest(scores[j*stride:][:len(books[g].bias)]); score > a.best[i] {
				owners[i], a.best[i] = uint32(books[g].first+at), score
			}
		}
	}
}

// route sends each of n vectors to its nearest groups.
func (a *assigner) route(n int, groups *book, count, reach int) {
	for len(a.visitors) < count {
		a.visitors = append(a.visitors, nil)
	}
	for g := range count {
		a.visitors[g] = a.visitors[g][:0]
	}
	if count == 1 {
		for i := range n {
			a.visitors[0] = append(a.visitors[0], i)
		}
		return
	}
	scores, stride := a.score(a.vectors, n, groups)
	for i := range n {
		for range reach {
			g, _ := highest(scores[i*stride:][:count])
			a.visitors[g], scores[i*stride+g] = append(a.visitors[g], i), -math.MaxFloat32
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
