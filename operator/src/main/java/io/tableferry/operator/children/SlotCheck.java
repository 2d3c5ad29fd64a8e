package io.tableferry.operator.children;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;

/**
 * What the Job of a slot check notes about itself, from which the next one follows.
 *
 * @param number counts a migration's checks
 * @param circumstances a digest of how the migration stood
 * @param source which of the ways to the source it took
 */
public record SlotCheck(long number, String circumstances, int source) {
  static final String STEP = "slot";
  static final String ANNOTATION = "tableferry.io/slot-check";

  /** Whether this is the Job or the pod of a check. */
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
