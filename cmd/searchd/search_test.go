package main

import (
	"testing"

	"searchd/core"
)

func TestEffortAndExactReachTheQuery(t *testing.T) {
	var line commandLine
	if _, err := newParser(&line).Parse([]string{"search", "tea", "--effort", "2.5", "--exact"}); err != nil {
		t.Fatal(err)
	}
	var q core.Query
	if err := line.Search.Ranking.apply(&q); err != nil {
		t.Fatal(err)
	}
	if q.Effort != 2.5 || !q.Exact {
		t.Errorf("the query has effort %v and exact %t", q.Effort, q.Exact)
	}
}
