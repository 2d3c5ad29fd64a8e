package io.tableferry.testkit.cluster;

import java.nio.file.Path;
import java.util.Map;

/**
 * What the test kubelet uses in place of a container image.
 *
 * @param programs a folder that goes first on its pods' PATH
 * @param environment variables that a pod has unless it sets them itself
 */
public record TestImage(Path programs, Map<String, String> environment) {}
