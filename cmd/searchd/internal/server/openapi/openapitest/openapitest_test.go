package openapitest

import (
	"net/http"
	"strings"
	"testing"
)

func TestCheckNoticesEachKindOfDifference(t *testing.T) {
	const known, asked, failure = "/v1/s/known", `{"hashes": []}`, `{"error": "busy", "message": "m"}`
	for _, c := range []struct {
		path, request string
		status        int
		answer, want  string
	}{
		{known, asked, 200, `{"known": []}`, ""},
		{known, asked, 200, `{"known": null}`, "/known"},
		{known, asked, 200, `{"known": [1]}`, "must be a string"},
		{known, asked, 200, `{}`, `"known" is missing`},
		{known, asked, 200, `{"known": [], "more": 1}`, `"more" is unsupported`},
		{known, `{"hashes": 1}`, 200, `{"known": []}`, "the request"},
		{known, `{"hashes": 1}`, 400, failure, ""},
		{known, asked, 418, failure, "status is not described"},
		{known, asked, 429, failure, "Retry-After"},
		{"/v1/s/other", asked, 200, `{}`, "lacks POST /v1/s/other"},
		{"/v1/s/other", asked, 404, `{"error": "gone", "message": "m"}`, "/error"},
	} {
		req, err := http.NewRequest("POST", c.path, strings.NewReader(c.request))
		if err != nil {
			t.Fatal(err)
		}
		err = Check(&http.Response{Request: req, StatusCode: c.status, Header: http.Header{"Content-Type": {"application/json"}}}, []byte(c.answer))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
