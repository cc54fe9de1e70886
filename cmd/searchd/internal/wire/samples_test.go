package wire

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
	"searchd/internal/testkit/check"
)

const (
	fullUpsert = `{"source":"a","revision":"r","replaces":"","title":"t","at":"2026","fields":{"k":[1,"x",2.5],"b":true},` +
		`"space":{"model":"m","dimensions":2,"version":"1"},"embedder":"e","origin":{"language":"english","record":` +
		`{"name":"n","model":"m","digest":"d","pooling":"mean","query_prefix":"q","document_prefix":"p","probes":"AQI="},"sources":3},` +
		`"sections":[{"id":"s","heading":"h","context":["c"],"at":"1","location":{"line":1},"chunks":[{"text":"t","hash":"h","vector":"AACAPwAAIMA="}]}],` +
		`"cut_by":{"chunker":"c","media_type":"text/plain"},"text":"t","media_type":"text/plain","chunker":"c","default_title":"d"}`
	fullDelete = `{"source":"a","filter":{"k":1},"replaces":"r","everywhere":true}`
	queryKeys  = `"q":"tea","mode":"hybrid","syntax":"web","match":"most","typos":true,"prefix":true,"vector":[1,2],"space":{"model":"m","dimensions":2},` +
		`"limit":5,"offset":5,"depth":50,"exact":true,"effort":2,"filter":{"$or":[{"k":{"$gt":1}}]},"sort":{"field":"k","order":"desc"},` +
		`"count":true,"facets":["k"],"fields":{"k":1},"after":"1","before":"2",` +
		`"weights":{"lexical":1,"semantic":2,"title":3,"heading":4,"context":5,"body":0},"fusion":"score","group":"source",` +
		`"min_position":1,"min_version":2,"include":["text"],"bare":true`
)

// fullRequests has, by route, a request with every key.
var fullRequests = map[string]string{
	"upsert":  fullUpsert,
	"delete":  fullDelete,
	"batch":   `{"ops":[{"upsert":{"source":"a","space":null,"sections":[]}},{"delete":` + fullDelete + `}],"stream":"s","sequence":1}`,
	"search":  `{` + queryKeys + `}`,
	"joint":   `{"scopes":["a"],` + queryKeys + `}`,
	"check":   `{"find":"word"}`,
	"ref":     `{"kind":"tag","from":"main"}`,
	"promote": `{"from":"trial","if_version":7}`,
	"reindex": `{"embedder":"e","language":"french","promote":true}`,
	"filter":  `{"k":{"$in":[1,"x"]},"$not":{"b":true}}`,
	"known":   `{"hashes":["h"]}`,
	"token":   `{"scopes":["a"],"filter":{"k":1},"expires_in":60}`,
	"backup": `{"to":"/b","scopes":["a"],"verify":true,` +
		`"bucket":{"endpoint":"e","region":"r","access_key_id":"i","secret_access_key":"s","allow_http":true,"session_token":"t",` +
		`"virtual_hosted_style_request":true,"server_side_encryption":"k","sse_kms_key_id":"k","sse_bucket_key_enabled":false,"sse_customer_key_base64":"c"}}`,
	"step": `{"query":{"scopes":["a"],"q":"tea"},"step":"e30="}`,
}

// edgeValues has every kind of value, and the numbers on both sides of each limit.
var edgeValues = strings.Fields(`null nul true false "" "x" "AQ==" [] [null] ["x"] [1] {} {"x":1} 0 -0 -1 1 1.0 1e2 0.09 0.1 100 100.5
	1000 1001 4096 4097 9999 10000 10001 86400 86401 2147483647 2147483648 9223372036854775808
	18446744073709551615 18446744073709551616 1e999`)

// singleChanges returns a body with each of its values replaced in turn by each of
// edgeValues, and with each of its members left out, repeated and misspelt.
func singleChanges(body string) (changed []string) {
	valueAt := func(start int) string {
		v, _ := jsontext.NewDecoder(strings.NewReader(body[start:])).ReadValue() // Broken JSON gives "".
		return string(v)
	}
	for i := range len(body) - 1 {
		if body[i] == ':' || body[i] == '[' {
			rest := body[i+1+len(valueAt(i+1)):]
			for _, value := range edgeValues {
				changed = append(changed, body[:i+1]+value+rest)
			}
		}
		colon := i + 1 + len(valueAt(i+1))
		if (body[i] == '{' || body[i] == ',') && strings.HasPrefix(body[colon:], ":") {
			end := colon + 1 + len(valueAt(colon+1))
			without := strings.NewReplacer("{,", "{", ",,", ",", ",}", "}").Replace(body[:i+1] + body[end:])
			changed = append(changed, without, body[:end]+","+body[i+1:], body[:i+1]+`"x`+body[i+2:])
		}
	}
	return changed
}

type benchmarkBody struct {
	route string
	body  []byte
}

func benchmarkBodies() map[string]benchmarkBody {
	withVector, _ := typicalSearch()
	numbers := bytes.Repeat([]byte("-0.0123456,"), 384)
	var batch core.Batch
	for i := range 1000 {
		section := core.Section{ID: "s", Heading: "Install", Context: []string{"Setup"}, Chunks: []core.Chunk{
			{Text: strings.Repeat("some words ", 40)}, {Text: strings.Repeat("more words ", 40)},
		}}
		batch.Ops = append(batch.Ops, core.Op{Upsert: &core.Upsert{
			Source: fmt.Sprint("docs/", i), Title: "Guide", Fields: core.Fields{"year": 2026}, Sections: []core.Section{section, section},
		}})
	}
	return map[string]benchmarkBody{
		"small query":    {"search", []byte(`{"q":"how are deleted rows erased","mode":"lexical","limit":10,"include":["text"]}`)},
		"base64 vector":  {"search", withVector},
		"vector as list": {"search", fmt.Appendf(nil, `{"vector":[%s],"space":{"model":"minilm","dimensions":384}}`, numbers[:len(numbers)-1])},
		"large batch":    {"batch", check.Must(MarshalRequest(batch))},
	}
}

func BenchmarkDecode(b *testing.B) {
	for name, c := range benchmarkBodies() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			request := reflect.New(requestTypes[c.route])
			for b.Loop() {
				request.Elem().SetZero()
				check.Must(0, DecodeInto(c.body, request.Interface()))
			}
		})
	}
}
