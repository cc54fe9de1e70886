package lexical

// allowedAtOnce is how many allowed rows are scored between two looks at the threshold.
const allowedAtOnce = 256

// fewAllowed reports whether looking every term up for the open leaf's allowed rows is less
// work than reading the terms' postings.
func (s *Searcher) fewAllowed() bool {
	if s.leaf.Allowed == nil {
		return false
	}
	var postings int64
	for i := range s.groups {
		postings += s.groups[i].postings
	}
	return int64(s.leaf.Allowed.GetCardinality())*int64(len(s.words)) <= 2*postings
}

// walkAllowed is walkGroups with the allowed rows as the candidates, so that no group is essential.
func (s *Searcher) walkAllowed(top collector) {
	allowed, f := s.leaf.Allowed.ManyIterator(), s.found
	for s.pace.goesOn(len(s.words)) {
		if f.n = allowed.NextMany(f.rows[:allowedAtOnce]); f.n == 0 {
			return
		}
		least := leastIn(top, f.rows[0], f.rows[f.n-1]+1)
		if s.partitionGroups(f.rows[0], f.rows[f.n-1]+1, least) == len(s.groups) {
			continue
		}
		// addGroup drops a row that has no score yet, so each is lent 1.
		for i := range f.scores[:f.n] {
			f.scores[i] = 1
		}
		s.prefilter()
		for i := len(s.groups) - 1; i >= 0 && f.n > 0; i-- {
			s.addGroup(&s.groups[i], least+1)
		}
		for i := range f.scores[:f.n] {
			f.scores[i]--
		}
		s.offer(top)
	}
}
