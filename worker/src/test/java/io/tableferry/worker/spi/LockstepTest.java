package io.tableferry.worker.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Suppliers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class LockstepTest {
  private final List<String> events = new ArrayList<>();

  private void send() {
    events.add("sent");
  }

  @Test
  void aStatementInsideAMemoizingSupplierFailsInsteadOfHanging() {
    Supplier<Boolean> shared =
        Suppliers.memoize(
            () -> {
              Lockstep.await(this::send);
              return true;
            });
    Runnable task = () -> events.add("got " + shared.get());

    assertThatThrownBy(() -> Lockstep.run(List.of(task, task, task)))
        .hasMessageContaining("held a lock");
    assertThat(events).isEmpty();
  }

  @Test
  void afterAnInterruptNothingIsStartedOrSent() {
    Thread.currentThread().interrupt();

    assertThatThrownBy(
            () ->
                Lockstep.run(
                    List.of(() -> Lockstep.await(this::send), () -> events.add("started"))))
        .isInstanceOf(CancellationException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(events).isEmpty();
  }
}
