import java.io.IOException;
import org.apache.lucene.analysis.TokenFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.PositionIncrementAttribute;

/**
 * Adds an identifier's parts after it, by the rules of core/internal/analysis/identifiers.go. It
 * allocates nothing, and passes a plain word at a glance.
 */
final class PartsFilter extends TokenFilter {
  private static final int LONGEST = 128;

  private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
  private final PositionIncrementAttribute increment = addAttribute(PositionIncrementAttribute.class);
  private final char[] word = new char[LONGEST];
  /** The start, the end and the position of each part. */
  private final int[] parts = new int[9 * LONGEST];

  private int length, used, next, position, positions = 1;

  PartsFilter(TokenStream in) {
    super(in);
  }

  @Override
  public void reset() throws IOException {
    super.reset();
    used = next = position = 0;
    positions = 1;
  }

  @Override
  public boolean incrementToken() throws IOException {
    if (next < used) {
      term.copyBuffer(word, parts[next], parts[next + 1] - parts[next]);
      increment.setPositionIncrement(parts[next + 2] - position);
      position = parts[next + 2];
      next += 3;
      return true;
    }
    if (!input.incrementToken()) {
      return false;
    }
    increment.setPositionIncrement(positions - position);
    used = next = position = 0;
    positions = 1;
    length = term.length();
    if (length <= LONGEST && !isSimple(term.buffer())) {
      System.arraycopy(term.buffer(), 0, word, 0, length);
      split();
    }
    return true;
  }

  private boolean isSimple(char[] letters) {
    for (int i = 1; i < length; i++) {
      if (letters[i] < 'a' || letters[i] > 'z') {
        return false;
      }
    }
    return letters[0] != '_';
  }

  private void split() {
    positions = 0;
    for (int at = 0, end; at < length; at = end + 1) {
      for (end = at; end < length && !separates(at, end); ) {
        end++;
      }
      if (at == end) {
        continue;
      }
      if (humpEnd(at, end) < end) {
        add(at, end);
      }
      for (int to; at < end; at = to) {
        to = humpEnd(at, end);
        add(at, to);
        if (startsVersion(at, to)) {
          int second = stopFrom(stopFrom(at, to) + 1, to);
          if (second < to) {
            add(at, second);
          }
        }
      }
      positions++;
    }
    positions = Math.max(positions, 1);
  }

  private boolean separates(int from, int i) {
    return word[i] == '_' || (word[i] == '.' || word[i] == ':') && (i == from || !Character.isDigit(word[i - 1]));
  }

  private int humpEnd(int from, int to) {
    for (int i = from + 1; i < to; i++) {
      char last = word[i - 1];
      boolean small = i + 2 < to && Character.isLowerCase(word[i + 1]) && Character.isLowerCase(word[i + 2]);
      if (Character.isUpperCase(word[i]) && (Character.isLowerCase(last) || small && Character.isLetterOrDigit(last))
          || Character.isLetter(last) && startsVersion(i, to)) {
        return i;
      }
    }
    return to;
  }

  private boolean startsVersion(int from, int to) {
    int i = from;
    while (i < to && word[i] >= '0' && word[i] <= '9') {
      i++;
    }
    return i > from && i < to && word[i] == '.';
  }

  private int stopFrom(int i, int to) {
    while (i < to && word[i] != '.') {
      i++;
    }
    return i;
  }

  private void add(int from, int to) {
    int characters = 0;
    for (int i = from; i < to; i++) {
      characters += Character.isLetterOrDigit(word[i]) ? 1 : 0;
    }
    if (to - from < length && characters >= 2) {
      parts[used++] = from;
      parts[used++] = to;
      parts[used++] = positions;
    }
  }
}
