package io.tableferry.e2e.chaos;

import java.util.Random;

/**
 * Where a fault can be injected: at a request with this text, or shortly after it on the same
 * connection.
 *
 * @param times the least number of times that a migration without faults sends the text
 * @param span how many requests and replies, starting with that request, can get the fault
 */
record Trigger(Server server, String text, int times, int span) {
  enum Server {
    Source,
    Target,
    Azurite
  }

  /**
   * One exact point: {@code offset} requests and replies after the text is sent for the nth time.
   * Offset 0 is the request itself.
   */
  record Point(Trigger trigger, int nth, int offset) {
    @Override
    public String toString() {
      return "%d after %s \"%s\" no. %d"
          .formatted(offset, trigger.server(), trigger.text().strip(), nth);
    }
  }

  Point draw(Random random) {
    return new Point(this, 1 + random.nextInt(times), random.nextInt(span));
  }
}
