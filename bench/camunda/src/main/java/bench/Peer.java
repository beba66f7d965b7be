package bench;

import java.io.IOException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Camunda 7 behind its REST API, as set up in application.properties. */
@SpringBootApplication
public class Peer {
  public static void main(String[] arguments) throws IOException {
    // The log goes to stderr, which leaves stdout for the address.
    var stdout = System.out;
    System.setOut(System.err);
    var context = SpringApplication.run(Peer.class, arguments);
    var port = context.getEnvironment().getProperty("local.server.port");
    stdout.println("Camunda is listening on http://127.0.0.1:" + port);

    // Input closes when the process that started this one ends, however it ends.
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }
}
