package text

import (
	"errors"
	"fmt"
	"slices"
)

// maxHits is the most hits that searchd gives.
const maxHits = 1000

// minAgreement is the least mean agreement of a kind of query. Peers round a paragraph's length
// to a byte, which reorders close scores. Phrases differ only by analysis.
var minAgreement = map[match]float64{anyWord: 0.9, allWords: 0.9, phrase: 0.97}

// agreement returns the mean share of hits that the sides have in common, over the queries
// for which either found any. ours has up to maxHits, so that a hit which ties with
// searchd's kth counts as one of its top k.
func agreement(m match, k int, ours, theirs []answer) (float64, error) {
	var sum, count float64
	for i, our := range ours {
		their := theirs[i].ids
		top := min(k, len(our.ids))
		size := max(top, len(their))
		if size == 0 {
			continue
		}
		for top > 0 && top < len(our.ids) && our.scores[top] == our.scores[top-1] {
			top++
		}
		shared := 0
		for _, id := range their {
			if slices.Contains(our.ids[:top], id) {
				shared++
			}
		}
		if m == phrase && top == maxHits {
			// The sides rank a phrase's matches differently, and neither list is whole.
			shared = len(their)
		}
		sum, count = sum+float64(shared)/float64(size), count+1
	}
	if count == 0 {
		return 0, errors.New("no query has a hit")
	}
	if sum/count < minAgreement[m] {
		return 0, fmt.Errorf("the answers agree on %.3f of their hits, under the floor of %g", sum/count, minAgreement[m])
	}
	return sum / count, nil
}

// check compares each peer's answers with searchd's, and keeps how well they agree.
func (t *querySet) check(sides []side, names []string) error {
	asked, deep := t.batch, t.batch
	deep.k = maxHits
	if t.match == phrase {
		asked = deep
	}
	ours, err := sides[0].search(deep, true)
	if err != nil {
		return err
	}
	t.agreement = make([]float64, len(sides))
	for s := 1; s < len(sides); s++ {
		theirs, err := sides[s].search(asked, true)
		if err == nil {
			t.agreement[s], err = agreement(t.match, asked.k, ours, theirs)
		}
		if err != nil {
			return fmt.Errorf("%s, %s queries, top %d, against %s: %w", titles[t.match], t.kind, t.k, names[s], err)
		}
	}
	return nil
}
