package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import org.junit.jupiter.api.Test;

class SqlServerCommentsTest {
  private final SqlServerComments comments = new SqlServerComments();

  @Test
  void aBackslashDoesNotSwallowTheLineBreakAfterIt() {
    assertThat(comments.comment(new TableName("s", "t"), ofTable("it's C:\\\nnext")))
        .isEqualTo(
            "DECLARE @text nvarchar(3750) = N'it''s C:\\' + NCHAR(10) + N'next';"
                + " EXEC sp_addextendedproperty N'MS_Description', @text, N'SCHEMA', N's', N'TABLE', N't'");
  }

  @Test
  void aCommentThatWouldBeCutOrChangedIsRefused() {
    assertThat(comments.fit(ofTable("\uD83D\uDE00".repeat(1875)))).isPresent();
    assertThat(comments.fit(ofTable("x".repeat(3751)))).isEmpty();
    assertThat(comments.fit(ofTable("a\0"))).isEmpty();
    assertThat(comments.fit(ofTable("\uD83D"))).isEmpty();
  }

  private static TablePart ofTable(String text) {
    return new TablePart(Comments.TABLE, "", text);
  }
}
