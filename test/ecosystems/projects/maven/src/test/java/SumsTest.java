import static org.junit.Assert.assertEquals;
import org.junit.Test;

public class SumsTest {
  @Test public void adds() { assertEquals(3, Sums.add(1, 2)); }
  @Test public void isOne() { assertEquals(1, Sums.one()); }
}
