package io.tableferry.operator.children;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;

/**
 * An annotation on a slot check's Job, from which the operator works out the next check.
 *
 * @param number counts the migration's checks
 * @param circumstances a hash of the migration's state when the check began
 * @param source which of the candidate connections to the source the check used
 */
public record SlotCheck(long number, String circumstances, int source) {
  static final String STEP = "slot";
  static final String ANNOTATION = "tableferry.io/slot-check";

  /** Whether this is the Job or the pod of a slot check. */
  public static boolean marks(HasMetadata child) {
    return STEP.equals(child.getMetadata().getLabels().get(Names.STEP));
  }

  public static SlotCheck of(Job job) {
    return Json.read(job.getMetadata().getAnnotations().get(ANNOTATION), SlotCheck.class)
        .orElse(new SlotCheck(0, "", 0));
  }

  public static String digest(List<Object> circumstances) {
    return Hashing.sha256()
        .hashString(Json.write(circumstances), UTF_8)
        .toString()
        .substring(0, 12);
  }
}
