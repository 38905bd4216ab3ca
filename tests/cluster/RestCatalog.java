// A REST catalog on loopback, made of Iceberg's own handlers. It prints its port.
//
//   java -cp 'TRINO/plugin/iceberg/*:TRINO/lib/*' RestCatalog.java

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.Executors;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.*;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.requests.*;
import org.apache.iceberg.rest.responses.*;

public class RestCatalog {
  static final InMemoryCatalog CATALOG = new InMemoryCatalog();
  static final ObjectMapper JSON = new ObjectMapper();

  static Object route(HttpExchange exchange) throws IOException {
    // /v1/namespaces/NAMESPACE/tables/TABLE
    String[] path = exchange.getRequestURI().getRawPath().split("/");
    byte[] body = exchange.getRequestBody().readAllBytes();
    if (path[2].equals("config")) return ConfigResponse.builder().build();
    if (path.length == 3) {
      if (body.length == 0) return CatalogHandlers.listNamespaces(CATALOG, Namespace.empty());
      return CatalogHandlers.createNamespace(CATALOG, JSON.readValue(body, CreateNamespaceRequest.class));
    }
    Namespace space = RESTUtil.decodeNamespace(path[3]);
    if (path.length == 4) return CatalogHandlers.loadNamespace(CATALOG, space);
    if (path.length == 5) {
      return CatalogHandlers.createTable(CATALOG, space, JSON.readValue(body, CreateTableRequest.class));
    }
    TableIdentifier table = TableIdentifier.of(space, RESTUtil.decodeString(path[5]));
    if (path.length > 6) return Map.of(); // A report of metrics.
    if (body.length == 0) return CatalogHandlers.loadTable(CATALOG, table);
    return CatalogHandlers.updateTable(CATALOG, table, JSON.readValue(body, UpdateTableRequest.class));
  }

  static int statusOf(RuntimeException error) {
    if (error instanceof NoSuchTableException || error instanceof NoSuchNamespaceException) return 404;
    if (error instanceof CommitFailedException || error instanceof AlreadyExistsException) return 409;
    return error instanceof ValidationException || error instanceof IllegalArgumentException ? 400 : 500;
  }

  static void respond(HttpExchange exchange) throws IOException {
    int status = 200;
    Object answer;
    try {
      answer = route(exchange);
    } catch (RuntimeException error) {
      status = statusOf(error);
      answer = ErrorResponse.builder().responseCode(status).withType(error.getClass().getSimpleName())
          .withMessage(error.toString()).build();
    }
    byte[] bytes = JSON.writeValueAsBytes(answer);
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }

  public static void main(String[] arguments) throws IOException {
    java.util.logging.Logger.getLogger("").setLevel(java.util.logging.Level.WARNING);
    JSON.setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY);
    JSON.configure(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, false);
    JSON.setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);
    RESTSerializers.registerAll(JSON);
    CATALOG.initialize("test", Map.of());
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/", RestCatalog::respond);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
    System.out.println(server.getAddress().getPort());
  }
}
