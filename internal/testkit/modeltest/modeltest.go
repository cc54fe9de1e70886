// Package modeltest has what the tests of the built-in embedders and rerankers share: texts in
// many scripts, sentence-transformers as their reference, and a real llama-server.
package modeltest

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

// A Job is one model's work.
type Job struct {
	// Variant is empty, or one of those in testdata/sentence_reference.py.
	Model, Variant string
	// Window and Dimensions are zero for the model's own.
	Window, Dimensions int
	Texts              []string
	// Queries, if there are any, are each scored with each text.
	Queries []string
}

// An Answer has the vectors of a Job's texts as documents and of the first four as queries,
// or else its scores.
type Answer struct {
	// Model is a folder if the job is of a variant.
	Model              string
	Documents, Queries [][]float64
	Scores             []float64
}

// Options returns those with which a plugin does a job.
func (j Job) Options(a Answer) map[string]string {
	options := map[string]string{"model": a.Model}
	for name, value := range map[string]int{"window": j.Window, "dimensions": j.Dimensions} {
		if value != 0 {
			options[name] = strconv.Itoa(value)
		}
	}
	return options
}

// Ask has sentence-transformers do the jobs.
func Ask(t *testing.T, jobs []Job) (answers []Answer) {
	for _, job := range jobs {
		testenv.Models(t, job.Model)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "sentence-python"), script(t, "sentence_reference.py"), t.TempDir())
	var said bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(check.Must(json.Marshal(jobs))), &said
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	check.NoError(t, json.Unmarshal(output, &answers))
	check.Equal(t, len(answers), len(jobs))
	return answers
}

func script(t *testing.T, name string) string {
	return filepath.Join(testenv.Root(t), "internal", "testkit", "modeltest", "testdata", name)
}
