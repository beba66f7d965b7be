import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.camunda.bpm.client.ExternalTaskClient;
import org.camunda.bpm.client.exception.BadRequestException;
import org.camunda.bpm.client.exception.NotFoundException;
import org.camunda.bpm.client.interceptor.auth.BasicAuthProvider;
import org.camunda.bpm.client.task.ExternalTask;
import org.camunda.bpm.client.task.ExternalTaskService;
import org.camunda.bpm.client.topic.TopicSubscriptionBuilder;
import org.camunda.bpm.client.variable.ClientValues;
import org.camunda.bpm.engine.variable.value.FileValue;
import org.camunda.bpm.engine.variable.value.ObjectValue;

/** Takes a shipment through Camunda's Java external task client, and throws at the first surprise. */
public class Worker {
  static final String URL = System.getenv("ENGINE_URL");
  static final String USER = System.getenv("ENGINE_USER");
  static final String PASSWORD = System.getenv("ENGINE_PASSWORD");
  static final long LOCK = 60_000;
  static final byte[] BYTES = {0, 1, (byte) 0xff};
  static final String ADDRESS = "{\"city\":\"Z\u00fcrich\"}";
  static final Map<String, Object> PLAIN = Map.of(
      "note", "\u00c9\u00e9n \"doos\" <&>",
      "shelf", (short) 4,
      "pieces", 3,
      "serial", Long.MAX_VALUE,
      "weight", 1.5,
      "fragile", true,
      "due", Date.from(Instant.parse("2031-05-06T07:08:09.123Z")),
      "seal", BYTES,
      "parcel", new Parcel(20, List.of("up", "dry")));

  /** A class that the server does not have. */
  public record Parcel(int width, List<String> marks) {}

  record Work(ExternalTask task, ExternalTaskService service) {}

  static final BlockingQueue<Work> fetched = new LinkedBlockingQueue<>();

  public static void main(String[] arguments) throws Exception {
    // Jackson looks for Parcel there, and a program that runs from its source has a loader of its own.
    Thread.currentThread().setContextClassLoader(Worker.class.getClassLoader());
    var model = Files.readString(Path.of("../shipment.bpmn")).replace("CLIENT", "java");
    var part = "--cut\r\nContent-Disposition: form-data; name=\"model\"; filename=\"shipment.bpmn\"\r\n\r\n";
    var form = part + model + "\r\n--cut--\r\n";
    var deployment = send("POST", "/deployment/create", "multipart/form-data; boundary=cut", form);
    var status = 1;
    try {
      ship();
      status = 0;
    } catch (Exception | AssertionError surprise) {
      surprise.printStackTrace();
    }
    api("DELETE", "/deployment/" + deployment.get("id").asText() + "?cascade=true&skipIoMappings=true", "");
    // Stopping the client would wait for its last long poll.
    System.exit(status);
  }

  static void ship() throws Exception {
    // Camunda does not wake a long poll when a task is unlocked, so the polls are short.
    var client = ExternalTaskClient.create().baseUrl(URL).workerId("first").lockDuration(LOCK)
        .addInterceptor(new BasicAuthProvider(USER, PASSWORD))
        .asyncResponseTimeout(2_000).disableBackoffStrategy().orderByCreateTime().asc().disableAutoFetching().build();
    open(client.subscribe("java-pack").includeExtensionProperties(true).businessKey("order-1")
        .processVariableEquals("count", 2));
    open(client.subscribe("java-ship").processDefinitionKeyIn("java-shipment").withoutTenantId());
    open(client.subscribe("java-refund").variables("reason", "refund").processDefinitionVersionTag("1.0"));
    client.start();
    var instance = api("POST", "/process-definition/key/java-shipment/start", """
        {"businessKey": "order-1", "variables": {"count": {"value": 2}}}""").get("id").asText();

    var packing = next("pack");
    var service = packing.service();
    pack(packing.task(), service);

    var shipping = next("ship").task();
    checkWhatWasPacked(shipping);
    service.setVariables(shipping, Map.of("vans", 0));
    service.handleFailure(shipping.getId(), "No van", "All vans are out", 2, 0, Map.of("late", true), Map.of());

    var retried = next("ship").task();
    expect(List.of(shipping.getId(), "No van", "All vans are out", 2),
        List.of(retried.getId(), retried.getErrorMessage(), retried.getErrorDetails(), retried.getRetries()));
    expect(0, retried.getVariable("vans"));
    expect(true, retried.getVariable("late"));
    service.handleBpmnError(retried, "DAMAGED", "Dropped", Map.of("refund", 12.5));

    var refund = next("refund").task();
    expect(Map.of("reason", "Dropped", "refund", 12.5), refund.getAllVariables());
    service.lock(refund, LOCK);
    service.unlock(refund);
    expect(refund.getId(), next("refund").task().getId());
    service.complete(refund);
    expect("COMPLETED", api("GET", "/history/process-instance/" + instance, "").get("state").asText());
  }

  static void pack(ExternalTask task, ExternalTaskService service) throws Exception {
    expect(List.of("first", "order-1", 7L), List.of(task.getWorkerId(), task.getBusinessKey(), task.getPriority()));
    expect(null, task.getRetries());
    expect(true, task.getCreateTime().before(task.getLockExpirationTime()));
    expect(Map.of("station", "north"), task.getExtensionProperties());
    expect(Map.of("count", 2, "boxes", 4L), task.getAllVariables());

    service.extendLock(task, 10 * LOCK);
    var extended = api("GET", "/external-task/" + task.getId(), "").get("lockExpirationTime");
    var extension = new ObjectMapper().convertValue(extended, Date.class).getTime();
    expect(true, extension - task.getLockExpirationTime().getTime() >= 9 * LOCK);
    expectRefusal(BadRequestException.class, () -> service.extendLock(task, -1));

    var variables = new HashMap<>(PLAIN);
    variables.put("remark", null);
    variables.put("address", ClientValues.jsonValue(ADDRESS));
    variables.put("label", ClientValues.fileValue("label.bin").file(BYTES).mimeType("image/png").create());
    service.complete(task, variables, Map.of("packer", "robot"));
    expectRefusal(NotFoundException.class, () -> service.complete(task));
  }

  static void checkWhatWasPacked(ExternalTask task) throws Exception {
    PLAIN.forEach((name, value) -> expect(value, task.getVariable(name)));
    expect("robot", task.getVariable("packedBy"));
    expect(ClientValues.untypedNullValue(), task.getVariableTyped("remark"));
    expect(ClientValues.JSON, task.getVariableTyped("address").getType());
    expect(ADDRESS, task.getVariable("address"));
    ObjectValue parcel = task.getVariableTyped("parcel");
    expect(Parcel.class.getName(), parcel.getObjectTypeName());
    FileValue label = task.getVariableTyped("label");
    expect(List.of("label.bin", "image/png"), List.of(label.getFilename(), label.getMimeType()));
    expect(BYTES, label.getValue().readAllBytes());
  }

  /** The client logs what a handler throws and goes on, so the checks run on the main thread. */
  static void open(TopicSubscriptionBuilder subscription) {
    subscription.handler((task, service) -> fetched.add(new Work(task, service))).open();
  }

  static Work next(String activity) throws InterruptedException {
    var work = Objects.requireNonNull(fetched.poll(30, TimeUnit.SECONDS), "no task came for " + activity);
    expect(activity, work.task().getActivityId());
    return work;
  }

  static void expect(Object expected, Object found) {
    if (!Objects.deepEquals(expected, found)) {
      throw new AssertionError("expected " + expected + ", found " + found);
    }
  }

  static void expectRefusal(Class<? extends RuntimeException> kind, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException refusal) {
      if (kind.isInstance(refusal)) {
        return;
      }
      throw refusal;
    }
    throw new AssertionError("expected " + kind.getSimpleName());
  }

  /** For what the client has no method for. */
  static JsonNode api(String method, String path, String json) throws Exception {
    return send(method, path, "application/json", json);
  }

  static JsonNode send(String method, String path, String type, String body) throws Exception {
    var credentials = Base64.getEncoder().encodeToString((USER + ":" + PASSWORD).getBytes(UTF_8));
    var request = HttpRequest.newBuilder(URI.create(URL + path))
        .headers("Authorization", "Basic " + credentials, "Content-Type", type)
        .method(method, HttpRequest.BodyPublishers.ofString(body)).build();
    var reply = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    if (reply.statusCode() >= 300) {
      throw new AssertionError(method + " " + path + ": " + reply.statusCode() + " " + reply.body());
    }
    return new ObjectMapper().readTree(reply.body());
  }
}
