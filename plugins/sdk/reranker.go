package sdk

// Candidates are the texts of one call of searchd_rerank, and the query that found them.
type Candidates struct {
	Call
	Query string
	Texts []string
}

// Score hands over the next text's score. Higher is better, and scores from different calls
// for one query are compared.
func (Candidates) Score(value float32) { hostScore(value) }

// RunRerank makes the entry point searchd_rerank of f, which must call Score once for each
// text, in order.
func RunRerank(f func(Candidates) error) int32 {
	return runWithModel(func(c Call) error {
		query, _ := c.Arg("query")
		return f(Candidates{c, query, splitTexts(c.Input())})
	})
}
