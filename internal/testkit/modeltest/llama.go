package modeltest

import (
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

// StartLlama has llama-server serve a BERT model on loopback, with --embeddings or with
// --reranking as its mode, and returns the address.
func StartLlama(t *testing.T, name, mode, key string) string {
	program, python := testenv.Program(t, "llama-server"), testenv.Python(t, "gguf", "huggingface_hub", "safetensors")
	testenv.Models(t, name)
	dir := t.TempDir()
	model := filepath.Join(dir, "model.gguf")
	if out, err := exec.Command(python, script(t, "to_gguf.py"), name, model).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	server, err := testproc.Start(dir, nil, program, "--model", model, mode, "--threads", "1",
		"--host", "127.0.0.1", "--port", "0", "--api-key", key)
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
