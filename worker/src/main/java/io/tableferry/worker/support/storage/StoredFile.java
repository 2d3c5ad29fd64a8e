package io.tableferry.worker.support.storage;

/**
 * A file as it was when it was listed.
 *
 * @param name relative to the connection's URL, with slashes
 * @param version changes whenever the file is written again
 */
public record StoredFile(String name, long size, String version) {}
