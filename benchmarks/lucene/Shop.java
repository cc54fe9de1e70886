import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.SortedDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.facet.FacetResult;
import org.apache.lucene.facet.FacetsCollectorManager;
import org.apache.lucene.facet.LabelAndValue;
import org.apache.lucene.facet.StringDocValuesReaderState;
import org.apache.lucene.facet.StringValueFacetCounts;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexOptions;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.SortedDocValues;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexOrDocValuesQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LRUQueryCache;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.QueryCachingPolicy;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.BytesRef;

/** Lucene's side of counting, facets and sorting. shop_lucene.go describes the commands. */
public final class Shop {
  static final List<String> FACETS = List.of("brand", "category", "color");
  static final int HITS = 10;
  static final int VALUES = 1000;
  private static final JsonFactory JSON = new JsonFactory();

  record Request(Query query, String sortBy, boolean descending) {}

  record Answer(long total, int[] hits, List<LabelAndValue[]> facets) {}

  private final IndexSearcher searcher;
  private final List<StringDocValuesReaderState> states = new ArrayList<>();
  private final String[][] labels = new String[FACETS.size()][];

  public static void main(String[] args) throws IOException {
    switch (args[0]) {
      case "build" -> build(Path.of(args[1]), Path.of(args[2]));
      case "serve" -> new Shop(DirectoryReader.open(new MMapDirectory(Path.of(args[1])))).serve();
      default -> throw new IllegalArgumentException("unknown command " + args[0]);
    }
  }

  /** Keeps the records' order, so a document's number is that of its record. */
  private static void build(Path records, Path index) throws IOException {
    var products = new ArrayList<Map<String, String>>();
    for (String line : Files.readAllLines(records)) {
      products.add(parse(line));
    }
    var values = new HashMap<String, String[]>();
    for (String facet : FACETS) {
      values.put(facet, products.stream().map(p -> p.get(facet)).distinct().sorted().toArray(String[]::new));
    }
    var config = new IndexWriterConfig(new StandardAnalyzer());
    config.setRAMBufferSizeMB(512).setUseCompoundFile(false).setMergePolicy(new LogDocMergePolicy());
    try (var writer = new IndexWriter(new MMapDirectory(index), config)) {
      for (var product : products) {
        writer.addDocument(document(product, values));
      }
      writer.forceMerge(1);
    }
  }

  private static Map<String, String> parse(String line) throws IOException {
    var product = new HashMap<String, String>();
    try (JsonParser parser = JSON.createParser(line)) {
      parser.nextToken();
      for (String name; (name = parser.nextFieldName()) != null; ) {
        parser.nextToken();
        product.put(name, parser.getText());
      }
    }
    return product;
  }

  private static Document document(Map<String, String> product, Map<String, String[]> values) {
    // Nothing is scored, so one field without frequencies holds all the words.
    var words = new FieldType();
    words.setIndexOptions(IndexOptions.DOCS);
    words.setOmitNorms(true);
    var document = new Document();
    for (String name : List.of("title", "brand", "category", "description")) {
      document.add(new Field("words", product.get(name), words));
    }
    for (String facet : FACETS) {
      String value = product.get(facet);
      document.add(new StringField(facet, value, Field.Store.NO));
      document.add(new SortedDocValuesField(facet, new BytesRef(value)));
      // Only numeric doc values can be read in bulk.
      document.add(new NumericDocValuesField(facet + ".ordinal", Arrays.binarySearch(values.get(facet), value)));
    }
    long cents = Math.round(100 * Double.parseDouble(product.get("price")));
    document.add(new LongPoint("price", cents));
    document.add(new NumericDocValuesField("price", cents));
    long sales = Long.parseLong(product.get("sales"));
    document.add(new LongPoint("sales", sales));
    document.add(new NumericDocValuesField("sales", sales));
    return document;
  }

  private Shop(DirectoryReader reader) throws IOException {
    searcher = new IndexSearcher(reader);
    // A shop's few bands of prices recur, and stay in the cache. Its words recur only in a benchmark.
    searcher.setQueryCache(new LRUQueryCache(100, 64 << 20, leaf -> true, Float.POSITIVE_INFINITY));
    searcher.setQueryCachingPolicy(
        new QueryCachingPolicy() {
          @Override
          public void onUse(Query query) {}

          @Override
          public boolean shouldCache(Query query) {
            return query instanceof IndexOrDocValuesQuery;
          }
        });
    for (int f = 0; f < labels.length; f++) {
      states.add(new StringDocValuesReaderState(reader, FACETS.get(f)));
      SortedDocValues values = reader.leaves().getFirst().reader().getSortedDocValues(FACETS.get(f));
      labels[f] = new String[values.getValueCount()];
      for (int ordinal = 0; ordinal < labels[f].length; ordinal++) {
        labels[f][ordinal] = values.lookupOrd(ordinal).utf8ToString();
      }
    }
  }

  private void serve() throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String[] parts = line.split("\t");
      var out = new StringBuilder();
      for (int i = 2; i < parts.length; i++) {
        String[] search = parts[i].split(",", -1);
        long start = System.nanoTime();
        Request request = request(search);
        Answer answer = parts[0].equals("bulk") ? inBulk(request) : byFacetModule(request);
        out.append(System.nanoTime() - start);
        if (parts[1].equals("answers")) {
          describe(answer, out);
        }
        out.append('\n');
      }
      System.out.print(out);
      System.out.flush();
    }
  }

  private static Request request(String[] search) {
    var query = new BooleanQuery.Builder();
    if (search[0].isEmpty()) {
      query.add(new TermQuery(new Term("category", search[1])), Occur.FILTER);
    } else {
      for (String word : search[0].split(" ")) {
        query.add(new TermQuery(new Term("words", word)), Occur.FILTER);
      }
    }
    long least = 100 * Long.parseLong(search[2]);
    long most = 100 * Long.parseLong(search[3]) - 1;
    if (most > 0) {
      Query byValues = NumericDocValuesField.newSlowRangeQuery("price", least, most);
      query.add(new IndexOrDocValuesQuery(LongPoint.newRangeQuery("price", least, most), byValues), Occur.FILTER);
    }
    return new Request(query.build(), search[4], Boolean.parseBoolean(search[5]));
  }

  @SuppressWarnings("deprecation") // One segment and one thread need no manager of collectors.
  private Answer inBulk(Request request) throws IOException {
    var collector = new BulkCollector(request, labels);
    searcher.search(request.query, collector);
    return collector.answer();
  }

  private Answer byFacetModule(Request request) throws IOException {
    var sort = new Sort(new SortField(request.sortBy, SortField.Type.LONG, request.descending));
    var found = FacetsCollectorManager.search(searcher, request.query, HITS, sort, new FacetsCollectorManager());
    var facets = new ArrayList<LabelAndValue[]>();
    for (int f = 0; f < labels.length; f++) {
      FacetResult top = new StringValueFacetCounts(states.get(f), found.facetsCollector()).getTopChildren(VALUES, FACETS.get(f));
      facets.add(top == null ? new LabelAndValue[0] : top.labelValues);
    }
    long total = found.facetsCollector().getMatchingDocs().stream().mapToLong(leaf -> leaf.totalHits()).sum();
    return new Answer(total, Arrays.stream(found.topDocs().scoreDocs).mapToInt(hit -> hit.doc).toArray(), facets);
  }

  private static void describe(Answer answer, StringBuilder out) {
    out.append(' ').append(answer.total);
    for (int hit : answer.hits) {
      out.append(String.format(" p%07d", hit));
    }
    for (LabelAndValue[] facet : answer.facets) {
      for (LabelAndValue value : facet) {
        out.append(' ').append(value.label).append('=').append(value.value);
      }
    }
  }
}
