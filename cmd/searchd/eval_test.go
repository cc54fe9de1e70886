package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/tools/eval"
	"searchd/internal/testkit/testenv"
)

func output(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return out
}

func evaluateWords(t *testing.T, dir string, flags ...string) eval.Result {
	t.Helper()
	var report eval.Report
	out := output(t, "searchd", append([]string{"eval", dir, "--embedder", "none", "--json"}, flags...)...)
	if err := json.Unmarshal(out, &report); err != nil || len(report.Results) != 1 {
		t.Fatalf("got %s, %v", out, err)
	}
	return report.Results[0]
}

func TestWordsOnlyRankingReachesItsFloorOnJudgedCollections(t *testing.T) {
	for name, floor := range map[string]float64{"scifact": 0.685, "cranfield": 0.37} {
		t.Run(name, func(t *testing.T) {
			if got := evaluateWords(t, testenv.Shared(t, "data/"+name)).NDCG; got < floor {
				t.Errorf("nDCG@10 is %.4f, want at least %v", got, floor)
			}
		})
	}
}

// Cranfield has graded judgements, so it also tells linear gain from exponential.
func TestMeasuresAgreeWithIRMeasures(t *testing.T) {
	python := testenv.Python(t, "ir_measures")
	dir, run := testenv.Shared(t, "data/cranfield"), filepath.Join(t.TempDir(), "run")
	result := evaluateWords(t, dir, "--run", run)

	beir, err := os.ReadFile(filepath.Join(dir, "qrels.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	var trec []byte
	for _, line := range strings.Split(strings.TrimSpace(string(beir)), "\n")[1:] {
		trec = fmt.Appendln(trec, strings.Replace(line, "\t", "\t0\t", 1))
	}
	qrels := filepath.Join(t.TempDir(), "qrels")
	if err := os.WriteFile(qrels, trec, 0o666); err != nil {
		t.Fatal(err)
	}

	out := output(t, python, "-m", "ir_measures", "--places", "12", qrels, run, "nDCG@10", "R@100", "RR")
	var ndcg, recall, mrr float64
	if _, err := fmt.Sscanf(string(out), "nDCG@10 %f\nR@100 %f\nRR %f", &ndcg, &recall, &mrr); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	if !(max(math.Abs(ndcg-result.NDCG), math.Abs(recall-result.Recall), math.Abs(mrr-result.MRR)) < 1e-9) {
		t.Errorf("searchd gives %v, %v and %v; ir-measures gives\n%s", result.NDCG, result.Recall, result.MRR, out)
	}
}
