package main

import (
	"strings"
	"testing"

	"searchd/plugins/sdk"
)

func TestOnlyMinifiedJavaScriptIsLeftOut(t *testing.T) {
	for end, minified := range map[string]bool{";": true, "\n": false} {
		result, err := sdk.TryChunker(chunk, sdk.Trial{Text: strings.Repeat("var a=1"+end, 4000), MediaType: "text/javascript"})
		if err != nil || (len(result.Sections) == 0) != minified || (len(result.Log) > 0) != minified {
			t.Errorf("%q: %d sections, log %q, %v", end, len(result.Sections), result.Log, err)
		}
	}
}
