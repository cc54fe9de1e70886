package endtoend

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"searchd/cmd/searchd/internal/server/openapi/openapitest"
	"searchd/internal/testkit/testenv"
)

// An example is a request made of the description's examples.
type example struct{ operation, method, target, kind, body string }

// examples has every operation that can succeed. A backup goes to the folder given.
func examples(t *testing.T, backups string) (all []example) {
	paths := openapitest.Description().Paths
	for _, path := range paths.InMatchingOrder() {
		item := paths.Value(path)
		for _, method := range slices.Sorted(maps.Keys(item.Operations())) {
			op := item.GetOperation(method)
			if op.Responses.Status(http.StatusOK) == nil {
				continue
			}
			e := example{operation: op.OperationID, method: method, target: targetOf(path, slices.Concat(item.Parameters, op.Parameters))}
			if op.RequestBody == nil {
				all = append(all, e)
				continue
			}
			for kind, content := range op.RequestBody.Value.Content {
				for _, body := range bodiesOf(t, content, backups) {
					e.kind, e.body = kind, body
					all = append(all, e)
				}
			}
		}
	}
	return all
}

func targetOf(path string, parameters openapi3.Parameters) string {
	query := url.Values{}
	for _, p := range parameters {
		if value := fmt.Sprint(p.Value.Example); p.Value.In == openapi3.ParameterInPath {
			path = strings.Replace(path, "{"+p.Value.Name+"}", value, 1)
		} else if p.Value.Example != nil {
			query.Set(p.Value.Name, value)
		}
	}
	return path + "?" + query.Encode()
}

func bodiesOf(t *testing.T, content *openapi3.MediaType, backups string) (bodies []string) {
	values := []any{content.Example}
	for _, name := range slices.Sorted(maps.Keys(content.Examples)) {
		values = append(values, content.Examples[name].Value.Value)
	}
	for _, value := range values {
		switch value := value.(type) {
		case string:
			bodies = append(bodies, value)
		case map[string]any:
			value = maps.Clone(value)
			if value["to"] != nil {
				value["to"] = backups
			}
			text, err := json.Marshal(value)
			if err != nil {
				t.Fatal(err)
			}
			bodies = append(bodies, string(text))
		}
	}
	return bodies
}

func (e example) send(t *testing.T, server string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), e.method, server+e.target, strings.NewReader(e.body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Authorization": {"Bearer " + Token}, "Content-Type": {e.kind}, "Accept": {"application/json, text/event-stream"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	_ = resp.Body.Close()
}

func TestEveryExampleInTheDescriptionSucceeds(t *testing.T) {
	t.Parallel()
	sendExamples(t, withoutModels(t))
}

func sendExamples(t *testing.T, s *Server) {
	front := newCheckingProxy(t, s)
	// The order matters: these create what the others use, and the last one removes it.
	turn := map[string]int{"upsert": -3, "createRef": -2, "promote": -1, "deleteRef": 1}
	// The routes between nodes are refused to every key.
	all := slices.DeleteFunc(examples(t, t.TempDir()), func(e example) bool { return e.operation == "nodeState" || e.operation == "searchStep" })
	slices.SortStableFunc(all, func(a, b example) int { return cmp.Compare(turn[a.operation], turn[b.operation]) })
	for _, e := range all {
		e.send(t, front.URL)
	}
	if seen := front.requests.Load(); seen == 0 || int(seen) != len(all) {
		t.Errorf("%d of %d examples were answered", seen, len(all))
	}
}

func TestSchemathesisFindsNoFaultAndNoMismatch(t *testing.T) {
	if testing.Short() {
		t.Skip("sends thousands of requests")
	}
	t.Parallel()
	program, s := testenv.Program(t, "schemathesis"), withoutModels(t)
	for _, e := range examples(t, "") {
		if e.operation == "upsert" {
			e.send(t, s.URL)
		}
	}
	testdata, err := filepath.Abs("testdata")
	s.must(err)
	cmd := exec.CommandContext(t.Context(), program, "--config-file", filepath.Join(testdata, "schemathesis.toml"),
		"run", s.URL+"/openapi.json", "--header", "Authorization: Bearer "+Token, "--no-color")
	cmd.Args = append(cmd.Args, strings.Fields(cmp.Or(os.Getenv("SEARCHD_TEST_SCHEMATHESIS"), "--phases=examples,fuzzing --max-examples=10 --seed=1"))...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "BACKUPS=" + t.TempDir(), "PYTHONDONTWRITEBYTECODE=1", "SCHEMATHESIS_HOOKS=" + filepath.Join(testdata, "schemathesis_hooks.py")}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Error(err)
	}
}
