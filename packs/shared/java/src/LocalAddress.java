package dev.howdah.spark;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.URL;

/** Prints the IP from which this machine reaches a URL's host, or nothing if it has no way there. */
public final class LocalAddress {
  private LocalAddress() {}

  public static void main(String[] args) {
    // Connecting a datagram socket chooses a route, and sends nothing.
    try (DatagramSocket socket = new DatagramSocket()) {
      socket.connect(new InetSocketAddress(new URL(args[0]).getHost(), 1));
      if (!socket.getLocalAddress().isAnyLocalAddress()) {
        System.out.println(socket.getLocalAddress().getHostAddress());
      }
    } catch (IOException e) {
      System.err.println("Cannot find the way to " + args[0] + ", so Spark chooses the driver's address: " + e.getMessage());
    }
  }
}
