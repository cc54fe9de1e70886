import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import org.apache.lucene.facet.LabelAndValue;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.search.DocIdStream;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.SimpleCollector;

/** Counts, fills the facets and sorts in one pass over one segment, reading doc values in bulk. */
final class BulkCollector extends SimpleCollector {
  private static final int BATCH = 512;

  private final Shop.Request request;
  private final String[][] labels;
  private final int[][] counts;
  private final NumericDocValues[] ordinals;
  private NumericDocValues sortValues;
  private final int[] docs = new int[BATCH];
  private final int[] streamed = new int[BATCH];
  private final long[] values = new long[BATCH];
  private int waiting;
  private int total;
  // Each has its sort value above its document's number, and they are in order.
  private final long[] best = new long[Shop.HITS];

  BulkCollector(Shop.Request request, String[][] labels) {
    this.request = request;
    this.labels = labels;
    counts = new int[labels.length][];
    Arrays.setAll(counts, f -> new int[labels[f].length]);
    ordinals = new NumericDocValues[labels.length];
    Arrays.fill(best, Long.MAX_VALUE);
  }

  @Override
  public ScoreMode scoreMode() {
    return ScoreMode.COMPLETE_NO_SCORES;
  }

  @Override
  protected void doSetNextReader(LeafReaderContext leaf) throws IOException {
    for (int f = 0; f < ordinals.length; f++) {
      ordinals[f] = leaf.reader().getNumericDocValues(Shop.FACETS.get(f) + ".ordinal");
    }
    sortValues = leaf.reader().getNumericDocValues(request.sortBy());
  }

  @Override
  public void collect(int doc) throws IOException {
    docs[waiting++] = doc;
    if (waiting == BATCH) {
      finish();
    }
  }

  @Override
  public void collect(DocIdStream stream) throws IOException {
    for (int count; (count = stream.intoArray(streamed)) > 0; ) {
      if (waiting + count >= BATCH) {
        finish();
        add(streamed, count);
      } else {
        System.arraycopy(streamed, 0, docs, waiting, count);
        waiting += count;
      }
    }
  }

  @Override
  public void finish() throws IOException {
    if (waiting > 0) {
      add(docs, waiting);
      waiting = 0;
    }
  }

  private void add(int[] matches, int count) throws IOException {
    total += count;
    for (int f = 0; f < ordinals.length; f++) {
      ordinals[f].longValues(count, matches, values, 0);
      int[] facet = counts[f];
      for (int i = 0; i < count; i++) {
        facet[(int) values[i]]++;
      }
    }
    sortValues.longValues(count, matches, values, 0);
    long sign = request.descending() ? -1 : 1;
    for (int i = 0; i < count; i++) {
      long key = sign * values[i] << 32 | matches[i];
      int at = best.length - 1;
      if (key < best[at]) {
        for (; at > 0 && best[at - 1] > key; at--) {
          best[at] = best[at - 1];
        }
        best[at] = key;
      }
    }
  }

  Shop.Answer answer() {
    int[] hits = new int[Math.min(total, best.length)];
    Arrays.setAll(hits, i -> (int) best[i]);
    var facets = new ArrayList<LabelAndValue[]>();
    for (int f = 0; f < counts.length; f++) {
      facets.add(commonest(counts[f], labels[f]));
    }
    return new Shop.Answer(total, hits, facets);
  }

  private static LabelAndValue[] commonest(int[] counts, String[] labels) {
    long[] keys = new long[counts.length];
    int found = 0;
    for (int ordinal = 0; ordinal < counts.length; ordinal++) {
      if (counts[ordinal] > 0) {
        keys[found++] = (long) -counts[ordinal] << 32 | ordinal;
      }
    }
    Arrays.sort(keys, 0, found);
    var top = new LabelAndValue[Math.min(found, Shop.VALUES)];
    Arrays.setAll(top, i -> new LabelAndValue(labels[(int) keys[i]], counts[(int) keys[i]]));
    return top;
  }
}
