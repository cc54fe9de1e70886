package ivf

import (
	"math/rand/v2"
	"slices"
)

// Clustering is k-means on a sample, in two levels: the centroids form groups,
// and a vector is compared only with those of the groups nearest to it.
const (
	groupLists = 64
	// The rows sampled for each centroid.
	groupSample, listSample = 128, 64
	// finalGroups is how many groups a vector is compared with in the last assignment.
	finalGroups = 8
	// blockValues bounds the vectors that one task assigns, to fit the L2 cache.
	blockValues = 160 << 10
)

// How many groups a vector is compared with, in each round of training.
var (
	groupRounds = []int{1, 1, 1, 1, 1, 1}
	listRounds  = []int{1, 1, 2, 2, 3, 3, 4}
)

// A tree is centroids in groups. Group g has those from starts[g] to starts[g+1].
type tree struct {
	groups    codebook // not used if there is one group
	starts    []int
	centroids []float32
}

// cluster splits rows into about n lists of near vectors.
func (b *builder) cluster(rows []uint32, n int) []list {
	random := rand.New(rand.NewPCG(uint64(len(rows)), 0))
	sample := slices.Clone(rows)
	random.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	sample = sample[:min(len(sample), n*listSample)]

	groups := (n + groupLists - 1) / groupLists
	top := &tree{starts: []int{0}}
	b.seed(top, sample[:groups])
	b.refine(top, sample[:min(len(sample), groups*groupSample)], groupRounds)

	t, centres := &tree{starts: []int{0}}, []float32(nil)
	for g, l := range b.assign(top, sample, 1, false) {
		if members := l.home; len(members) > 0 {
			b.seed(t, members[:max(1, len(members)*n/len(sample))])
			centres = append(centres, top.centroids[g*b.Dimensions:][:b.Dimensions]...)
		}
	}
	t.groups = newCodebook(centres, 0, len(t.starts)-1, b.Dimensions)
	b.refine(t, sample, listRounds)
	return b.assign(t, rows, finalGroups, true)
}

// seed adds a group whose centroids are the rows.
func (b *builder) seed(t *tree, rows []uint32) {
	for _, row := range rows {
		t.centroids = append(t.centroids, b.At(row)...)
	}
	t.starts = append(t.starts, len(t.centroids)/b.Dimensions)
}

// refine moves each centroid to the mean of its rows, which are in random order.
func (b *builder) refine(t *tree, rows []uint32, rounds []int) {
	for round, nearestGroups := range rounds {
		lists := b.assign(t, rows, nearestGroups, false)
		if round < len(rounds)-1 {
			for g := range len(t.starts) - 1 {
				balance(lists[t.starts[g]:t.starts[g+1]])
			}
		}
		b.each(len(lists), func(_ *worker, i int) { average(t.centroids[i*b.Dimensions:][:b.Dimensions], lists[i].home, b.At) })
	}
}

// balance splits lists that are far longer than the shortest, which they replace.
func balance(lists []list) {
	const ratio = 12
	for range lists {
		short, long := &lists[0].home, &lists[0].home
		for i := range lists {
			if rows := &lists[i].home; len(*rows) < len(*short) {
				short = rows
			} else if len(*rows) > len(*long) {
				long = rows
			}
		}
		if len(*long) < ratio*(len(*short)+1) {
			return
		}
		*short, *long = (*long)[:len(*long)/2], (*long)[len(*long)/2:]
	}
}

// assign returns the rows that are nearest to each centroid, and if asked those
// that have it as their second list.
func (b *builder) assign(t *tree, rows []uint32, nearestGroups int, spilled bool) []list {
	codebooks := make([]codebook, len(t.starts)-1)
	b.each(len(codebooks), func(_ *worker, g int) {
		codebooks[g] = newCodebook(t.centroids, t.starts[g], t.starts[g+1], b.Dimensions)
	})
	places, block := make([]Place, len(rows)), min(max(blockValues/b.Dimensions, 128), 1024)
	b.each((len(rows)+block-1)/block, func(w *worker, i int) {
		from, to := i*block, min((i+1)*block, len(rows))
		w.load(rows[from:to], b.At)
		w.route(&t.groups, len(codebooks), min(nearestGroups, len(codebooks)))
		w.findHomes(places[from:to], codebooks)
		if spilled {
			w.findSeconds(places[from:to], codebooks, t.centroids)
		}
	})
	return gather(rows, places, t.starts[len(codebooks)])
}
