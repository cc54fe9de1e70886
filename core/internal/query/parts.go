package query

import "searchd/core/internal/analysis"

// share returns how many times token i counts. The parts of a word count once
// between them, or one long identifier would outweigh the rest of its query.
func share(tokens []analysis.Word, i int) float64 {
	from, to := i, i
	for from >= 0 && tokens[from].Kind == analysis.Subword {
		from--
	}
	for to < len(tokens) && tokens[to].Kind == analysis.Subword {
		to++
	}
	return 1 / float64(max(to-from-1, 1))
}
