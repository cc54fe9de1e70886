package wire

import (
	"errors"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestRerankIsTrueOrACountAndIsForwardedAsItCame(t *testing.T) {
	for body, want := range map[string]core.Rerank{`{"rerank":true}`: core.RerankUsual, `{"rerank":1}`: 1, `{"rerank":1000}`: 1000} {
		q, err := Decode[core.Query]([]byte(body))
		check.NoError(t, err)
		check.Equal(t, q.Rerank, want)
		check.Equal(t, string(check.Must(MarshalRequest(q))), body)
	}
	for _, off := range []string{"false", "0", "null"} {
		check.Equal(t, check.Must(Decode[core.Query]([]byte(`{"rerank":`+off+"}"))).Rerank, 0)
	}
	for _, bad := range []string{"1001", "-1", "1.5", `"true"`} {
		if _, err := Decode[core.Query]([]byte(`{"rerank":` + bad + "}")); !errors.Is(err, core.ErrInvalid) {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}
