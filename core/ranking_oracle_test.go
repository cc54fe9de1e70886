package core

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"searchd/core/internal/analysis"
)

// A scoredChunk is a chunk with its score in one leg.
type scoredChunk struct {
	source, section, text string
	score                 float64
	words                 []WordShare
}

func eachChunk(sources map[string]Upsert, f func(Upsert, Section, Chunk)) {
	for _, u := range sources {
		for _, section := range u.Sections {
			for _, chunk := range section.Chunks {
				f(u, section, chunk)
			}
		}
	}
}

// naiveLexical scores the chunks that match plain words, straight from the formula.
func naiveLexical(sources map[string]Upsert, q string, w Weights) (matches []scoredChunk) {
	english, _ := analysis.New("english")
	weights := [4]float64{or(w.Title, 4), or(w.Heading, 3), or(w.Context, 2), or(w.Body, 1)}
	type counted struct {
		scoredChunk
		counts map[string][4]int
		length float64
	}
	var chunks []counted
	var total float64
	holding := map[string]float64{}
	eachChunk(sources, func(u Upsert, section Section, chunk Chunk) {
		c := counted{scoredChunk: scoredChunk{source: u.Source, section: section.ID, text: chunk.Text}, counts: map[string][4]int{}}
		for f, text := range []string{u.Title, section.Heading, strings.Join(section.Context, " "), chunk.Text} {
			for _, word := range english.Words(nil, text) {
				counts := c.counts[word.Term]
				counts[f]++
				c.counts[word.Term], c.length = counts, c.length+weights[f]
			}
		}
		for term := range c.counts {
			holding[term]++
		}
		chunks, total = append(chunks, c), total+c.length
	})
	asked := english.Words(nil, q)
	if content := slices.DeleteFunc(slices.Clone(asked), func(w analysis.Word) bool { return w.Stop }); len(content) > 0 {
		asked = content
	}
	count := float64(len(chunks))
	for _, c := range chunks {
		for _, word := range asked {
			at := slices.IndexFunc(c.words, func(s WordShare) bool { return s.Term == word.Term })
			counts := c.counts[word.Term]
			if at < 0 {
				at, c.words = len(c.words), append(c.words, WordShare{
					Word: q[word.From:word.To], Term: word.Term, Counts: FieldCounts{Title: counts[0], Heading: counts[1], Context: counts[2], Body: counts[3]},
				})
			}
			var tf float64
			for f, n := range counts {
				tf += weights[f] * float64(n)
			}
			if n := holding[word.Term]; n > 0 {
				c.words[at].IDF = math.Log(1 + (count-n+0.5)/(n+0.5))
			}
			if tf > 0 {
				score := c.words[at].IDF * 2.2 * tf / (tf + 1.2*(0.25+0.75*c.length/(total/count)))
				c.words[at].Score, c.score = c.words[at].Score+score, c.score+score
			}
		}
		if c.score > 0 {
			matches = append(matches, c.scoredChunk)
		}
	}
	return matches
}

// naiveSemantic scores the chunks of sources in the plane.
func naiveSemantic(sources map[string]Upsert, v Vector) (all []scoredChunk) {
	angle := func(v Vector) float64 { return math.Atan2(float64(v[1]), float64(v[0])) }
	eachChunk(sources, func(u Upsert, section Section, c Chunk) {
		all = append(all, scoredChunk{source: u.Source, section: section.ID, text: c.Text, score: math.Cos(angle(v) - angle(c.Vector))})
	})
	return all
}

// A naiveHit is a hit, with the chunk by which each leg found it.
type naiveHit struct {
	scoredChunk
	rank  [2]int
	share [2]float64
	found [2]scoredChunk
}

// A naiveRanker ranks by sorting everything.
type naiveRanker struct {
	Query
	// unsure says that two scores were so near that rounding decides their order.
	unsure bool
}

func (n *naiveRanker) order(a, b scoredChunk) int {
	if gap := math.Abs(a.score - b.score); gap > 1e-13 {
		n.unsure = n.unsure || gap < 5e-7*max(math.Abs(a.score), math.Abs(b.score))
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.section, b.section))
}

func (n *naiveRanker) group(c scoredChunk) [2]string {
	if n.Group == GroupSource {
		return [2]string{c.source}
	}
	return [2]string{c.source, c.section}
}

// firstOfGroups keeps the first chunk of each group.
func (n *naiveRanker) firstOfGroups(chunks []scoredChunk) []scoredChunk {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(chunks, func(c scoredChunk) bool {
		again := seen[n.group(c)]
		seen[n.group(c)] = true
		return again
	})
}

// runs says which legs run.
func (n *naiveRanker) runs() [2]bool {
	return [2]bool{
		n.Mode != Semantic && n.Q != "" && or(n.Weights.Lexical, 1) > 0,
		n.Mode != Lexical && n.Vector != nil && or(n.Weights.Semantic, 1) > 0,
	}
}

// fuse returns the whole ranking, from every chunk that each leg matches.
func (n *naiveRanker) fuse(legs [2][]scoredChunk) (hits []naiveHit) {
	runs, weights := n.runs(), [2]float64{or(n.Weights.Lexical, 1), or(n.Weights.Semantic, 1)}
	for leg, chunks := range legs {
		if !runs[leg] || len(chunks) == 0 {
			continue
		}
		slices.SortStableFunc(chunks, n.order)
		chunks = n.firstOfGroups(chunks)
		floor := [2]float64{0, -1}[leg]
		if depth := cmp.Or(n.Depth, max(100, n.Limit)); runs[0] && runs[1] && (len(chunks) >= depth || leg == 1) {
			chunks = chunks[:min(depth, len(chunks))]
			floor = chunks[len(chunks)-1].score
		}
		for i, c := range chunks {
			share := weights[leg] / float64(60+i+1)
			if n.Fusion == FuseScores {
				share = weights[leg]
				if chunks[0].score-floor > 1e-13 {
					share *= (c.score - floor) / (chunks[0].score - floor)
				}
			}
			at := slices.IndexFunc(hits, func(h naiveHit) bool { return n.group(h.scoredChunk) == n.group(c) })
			if at < 0 {
				at, hits = len(hits), append(hits, naiveHit{scoredChunk: c})
			}
			h := &hits[at]
			h.rank[leg], h.share[leg], h.found[leg] = i+1, share, c
			h.score = h.share[0] + h.share[1]
		}
	}
	slices.SortFunc(hits, func(a, b naiveHit) int { return n.order(a.scoredChunk, b.scoredChunk) })
	return hits
}

func pageOf[T any](all []T, q Query) []T {
	return all[min(q.Offset, len(all)):min(q.Offset+q.Limit, len(all))]
}
