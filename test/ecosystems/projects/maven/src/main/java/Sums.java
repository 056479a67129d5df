public class Sums {
  static int add(int a, int b) { return 0; }
  static int one() { return 1; }
}
