package main

import (
	"errors"
	"math"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

const miniLM = "sentence-transformers/all-MiniLM-L6-v2"

// startLlama serves MiniLM on loopback, and returns the address.
func startLlama(t *testing.T) string {
	program, python := testenv.Program(t, "llama-server"), testenv.Python(t, "gguf", "huggingface_hub", "safetensors")
	testenv.Models(t, miniLM)
	dir := t.TempDir()
	model := filepath.Join(dir, "model.gguf")
	if out, err := exec.Command(python, "testdata/to_gguf.py", miniLM, model).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	server, err := testproc.Start(dir, nil, program, "--model", model, "--embeddings", "--threads", "1",
		"--host", "127.0.0.1", "--port", "0", "--api-key", testKey)
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, server.Kill()) })
	address, err := server.AwaitLog(`listening on (http://127\.0\.0\.1:\d+)`)
	check.NoError(t, err)
	check.NoError(t, server.Await(func() error {
		reply, err := http.Get(address + "/health")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return errors.New(reply.Status)
		}
		return nil
	}))
	return address
}

func TestLlamaServerAgreesWithBERT(t *testing.T) {
	if testing.Short() {
		t.Skip("converts a model and starts a server")
	}
	address := startLlama(t)
	stranger := declare(address, map[string]string{"model": miniLM})
	stranger.Secrets["api_key"] = "wrong"
	find := embedders(t, host.Options{CacheDir: t.TempDir(), Plugins: map[string]host.Plugin{
		// The window is set too wide, so that the server is left to refuse a long text.
		"llama":    declare(address, map[string]string{"model": miniLM, "window": "2000", "batch_size": "4"}),
		"stranger": stranger,
	}})

	texts := core.Texts{Items: []string{
		"The cat sat on the mat.", "Interest rates rose by 0.25% in March.", "", "Crème brûlée in 北京", "a \"quoted\"\nline",
		strings.Repeat("Segments are merged in the background. ", 20),
	}}
	want, err := find("minilm").Embed(t.Context(), texts)
	check.NoError(t, err)
	texts.Items = append(texts.Items, strings.Repeat("word ", 600))
	got, err := find("llama").Embed(t.Context(), texts)
	check.NoError(t, err)
	for i := range want {
		if c := cosine(got[i], want[i]); !(c > 0.999) {
			t.Errorf("the cosine for %q is %v", texts.Items[i], c)
		}
	}

	if _, err := find("stranger").Describe(t.Context()); !errors.Is(err, core.ErrEmbedderUnavailable) || !strings.Contains(err.Error(), "api_key") {
		t.Errorf("a wrong key gave %v", err)
	}
}

func cosine(a, b core.Vector) float64 {
	var ab, aa, bb float64
	for i := range b {
		ab, aa, bb = ab+float64(a[i]*b[i]), aa+float64(a[i]*a[i]), bb+float64(b[i]*b[i])
	}
	return ab / math.Sqrt(aa*bb)
}
